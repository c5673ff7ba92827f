//! Which compute devices are here, what each can do, and which to use: safe bindings to libaccel.
//!
//! ```
//! use accel::{Dtype, Requirements, System};
//!
//! let system = System::discover()?;
//! let needs = Requirements::new().architectures("7.5;8.6;9.0+PTX").min_memory(6 << 30);
//! let device = system.select(&needs)?; // the CPU, if no GPU will do
//! println!("{device} in {}", device.choose_dtype(Dtype::Bf16)?);
//! # Ok::<(), accel::Error>(())
//! ```
//!
//! Devices and results borrow from their [`System`]. Everything is `Send` and `Sync`. What is
//! unknown is `None`. Text from a driver is made valid UTF-8, but may hold control characters.
#![deny(unsafe_op_in_unsafe_fn)]

mod arch;
mod build;
mod check;
mod device;
mod enums;
mod error;
mod ffi;
mod finding;
mod helper;
mod link;
mod names;
mod options;
mod pick;
mod progress;
mod requirements;
mod selection;
mod software;
pub mod sys;
mod system;
mod version;

pub use arch::{Arch, ArchName, ComputeCapability};
pub use build::Build;
pub use check::{Check, CheckResult, Strictness, Target};
pub use device::{Device, Properties};
pub use enums::*;
pub use error::{Error, Result};
pub use finding::Finding;
pub use helper::helper_main;
pub use link::Link;
pub use names::features;
pub use options::Options;
pub use pick::{pick, OwnedPick, Pick};
pub use requirements::{parse_size, Requirements};
pub use selection::{Candidate, Selection, Variable};
pub use software::{CudaRuntime, Triton};
pub use system::System;
pub use version::{version, version_at_least, CudaVersion};
