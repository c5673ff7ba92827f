use std::fmt;
use std::str::FromStr;

use crate::error::call;
use crate::{ffi, sys, Error, Result};

/// The version of the loaded library, such as `1.0.0`.
pub fn version() -> &'static str {
    // SAFETY: the string is static.
    unsafe { ffi::name(sys::accel_version()) }.unwrap_or_default()
}

/// Whether the loaded library has all that this version has.
pub fn version_at_least(major: u8, minor: u8, patch: u8) -> bool {
    let version = u32::from(major) * 1_000_000 + u32::from(minor) * 1000 + u32::from(patch);
    // SAFETY: any number is allowed.
    unsafe { sys::accel_version_at_least(version) }
}

/// A version of CUDA, as CUDA's own number: 12080 is 12.8.
///
/// ```
/// let toolkit: accel::CudaVersion = "cu128".parse()?;
/// assert_eq!(toolkit.to_string(), "12.8");
/// # Ok::<(), accel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CudaVersion(pub u32);

impl CudaVersion {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self(1000 * major + 10 * minor)
    }

    pub const fn major(self) -> u32 {
        self.0 / 1000
    }

    pub const fn minor(self) -> u32 {
        self.0 % 1000 / 10
    }

    pub(crate) fn known(number: u32) -> Option<Self> {
        ffi::known(number).map(Self)
    }
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}", self.major(), self.minor()))
    }
}

impl FromStr for CudaVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = ffi::c_string(text)?;
        // SAFETY: the text outlives the call.
        call(0, |out, error| unsafe {
            sys::accel_parse_cuda_version(text.as_ptr(), out, error)
        })
        .map(Self)
    }
}
