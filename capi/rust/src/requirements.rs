use std::path::PathBuf;

use crate::error::call;
use crate::ffi::{self, Arguments, Versioned};
use crate::sys::latest as sys;
use crate::{Backend, ComputeCapability, CudaVersion, DeviceType, Dtype, Preference, Result};

/// What a program needs of a device. Unknown never meets a requirement.
///
/// The candidates are the GPUs, unless a type, a backend or a list names others. If none passes
/// the answer is the CPU, unless that is turned off or the candidates were named.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Requirements {
    device_type: Option<DeviceType>,
    backend: Option<Backend>,
    among: Option<String>,
    min_compute_capability: Option<ComputeCapability>,
    dtype: Option<Dtype>,
    features: Option<String>,
    min_memory: u64,
    min_free_memory: u64,
    architectures: Option<String>,
    binary: Option<PathBuf>,
    toolkit: Option<CudaVersion>,
    prefer: Option<Preference>,
    no_fallback: bool,
    count: u32,
    exclude: Vec<String>,
    follow: bool,
    fit: u64,
    reserve: u64,
}

impl Requirements {
    /// None: the fastest GPU, else the CPU.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the devices of this type the candidates.
    pub fn device_type(mut self, device_type: DeviceType) -> Self {
        self.device_type = Some(device_type);
        self
    }

    /// Makes the devices of this API the candidates.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Makes these the candidates, in order: `cuda:2,cuda:0`.
    pub fn among(mut self, names: impl Into<String>) -> Self {
        self.among = Some(names.into());
        self
    }

    pub fn min_compute_capability(mut self, capability: ComputeCapability) -> Self {
        self.min_compute_capability = Some(capability);
        self
    }

    /// Met where [`Device::choose_dtype`](crate::Device::choose_dtype) would keep it.
    pub fn dtype(mut self, dtype: Dtype) -> Self {
        self.dtype = Some(dtype);
        self
    }

    /// Such as `tensor-cores,async-copy`.
    pub fn features(mut self, names: impl Into<String>) -> Self {
        self.features = Some(names.into());
        self
    }

    /// Total memory, in bytes.
    pub fn min_memory(mut self, bytes: u64) -> Self {
        self.min_memory = bytes;
        self
    }

    /// In bytes. Discover with [`Options::query_free_memory`](crate::Options::query_free_memory).
    pub fn min_free_memory(mut self, bytes: u64) -> Self {
        self.min_free_memory = bytes;
        self
    }

    /// What the program was built for, in PyTorch's, CMake's or nvcc's spelling: `8.6;9.0+PTX`.
    pub fn architectures(mut self, list: impl Into<String>) -> Self {
        self.architectures = Some(list.into());
        self
    }

    /// A path to read the architectures from, as in [`Build::binary`](crate::Build::binary).
    pub fn binary(mut self, path: impl Into<PathBuf>) -> Self {
        self.binary = Some(path.into());
        self
    }

    /// As [`Build::exclude`](crate::Build::exclude), for the binary.
    pub fn exclude(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.exclude.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// As [`Build::follow`](crate::Build::follow), for the binary.
    pub fn follow(mut self, follow: bool) -> Self {
        self.follow = follow;
        self
    }

    /// The CUDA version that built the architectures or the binary.
    pub fn toolkit(mut self, toolkit: CudaVersion) -> Self {
        self.toolkit = Some(toolkit);
        self
    }

    pub fn prefer(mut self, preference: Preference) -> Self {
        self.prefer = Some(preference);
        self
    }

    /// Never answers with the CPU for want of a GPU.
    pub fn no_fallback(mut self, no_fallback: bool) -> Self {
        self.no_fallback = no_fallback;
        self
    }

    /// How many devices you will use. A selection holds that many, or none if fewer pass.
    pub fn count(mut self, count: u32) -> Self {
        self.count = count;
        self
    }

    /// Selects every device that passes.
    pub fn count_all(self) -> Self {
        self.count(sys::ACCEL_COUNT_ALL)
    }

    /// Selects the fewest GPUs of one API whose free memory adds up to this many bytes. It excludes
    /// a count. Discover with [`Options::query_free_memory`](crate::Options::query_free_memory) and
    /// [`Options::topology`](crate::Options::topology).
    pub fn fit(mut self, bytes: u64) -> Self {
        self.fit = bytes;
        self
    }

    /// The bytes that a fit leaves free on each GPU.
    pub fn reserve(mut self, bytes: u64) -> Self {
        self.reserve = bytes;
        self
    }

    pub(crate) fn to_raw(&self, arguments: &mut Arguments) -> Result<sys::accel_requirements> {
        Ok(sys::accel_requirements {
            r#type: self.device_type.map_or(0, DeviceType::to_raw),
            backend: self.backend.map_or(0, Backend::to_raw),
            min_compute_capability: self.min_compute_capability.map_or(0, |c| c.0),
            dtype: self.dtype.map_or(0, Dtype::to_raw),
            toolkit: self.toolkit.map_or(0, |version| version.0),
            prefer: self.prefer.map_or(0, Preference::to_raw),
            no_fallback: self.no_fallback.into(),
            count: self.count,
            min_memory: self.min_memory,
            min_free_memory: self.min_free_memory,
            among: arguments.optional(&self.among)?,
            features: arguments.optional(&self.features)?,
            architectures: arguments.optional(&self.architectures)?,
            binary: arguments.optional(&self.binary)?,
            exclude: arguments.list(&self.exclude)?,
            follow: self.follow.into(),
            fit: self.fit,
            reserve: self.reserve,
            ..Versioned::blank()
        })
    }
}

/// Reads `12GB` (powers of 1000) or `6 GiB` (powers of 1024) as bytes.
pub fn parse_size(text: &str) -> Result<u64> {
    let text = ffi::c_string(text)?;
    // SAFETY: the text outlives the call.
    call(0, |out, error| unsafe {
        sys::accel_parse_size(text.as_ptr(), out, error)
    })
}
