use std::path::PathBuf;

use crate::ffi::{Strings, Versioned};
use crate::{sys, CudaVersion, Result};

/// A build of a program, to [check](crate::System::check) or to [pick](crate::System::pick) from.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    name: Option<String>,
    architectures: Option<String>,
    binary: Option<PathBuf>,
    toolkit: Option<CudaVersion>,
}

impl Build {
    /// The build that needs no GPU, for a pick.
    pub fn cpu() -> Self {
        Self {
            name: None,
            architectures: None,
            binary: None,
            toolkit: None,
        }
    }

    /// One for these architectures, in PyTorch's, CMake's or nvcc's spelling.
    pub fn architectures(list: impl Into<String>) -> Self {
        Self {
            architectures: Some(list.into()),
            ..Self::cpu()
        }
    }

    /// An executable, library, object, archive, `.fatbin`, `.cubin` or `.ptx`.
    pub fn binary(path: impl Into<PathBuf>) -> Self {
        Self {
            binary: Some(path.into()),
            ..Self::cpu()
        }
    }

    /// A pick needs a name for each build.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// The CUDA version that built it.
    pub fn toolkit(mut self, toolkit: CudaVersion) -> Self {
        self.toolkit = Some(toolkit);
        self
    }

    pub(crate) fn to_raw(&self, strings: &mut Strings) -> Result<sys::accel_build> {
        Ok(sys::accel_build {
            toolkit: self.toolkit.map_or(0, |version| version.0),
            name: strings.optional(&self.name)?,
            architectures: strings.optional(&self.architectures)?,
            binary: strings.optional(&self.binary)?,
            ..Versioned::blank()
        })
    }
}
