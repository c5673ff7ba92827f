use std::{fmt, ptr};

use crate::{ffi, sys, ErrorKind};

/// A failure, with a sentence that names its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn invalid(message: String) -> Self {
        Self {
            kind: ErrorKind::InvalidArgument,
            message,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Makes a call that writes its answer over `value` and reports through an `accel_error`.
pub(crate) fn call<T>(
    mut value: T,
    function: impl FnOnce(*mut T, *mut *mut sys::accel_error) -> sys::accel_status,
) -> Result<T> {
    let mut error = ptr::null_mut();
    let status = function(&mut value, &mut error);
    if status == sys::ACCEL_OK {
        return Ok(value);
    }
    // SAFETY: the error is null or ours, and its message is copied before it is freed.
    let message = unsafe {
        let message = ffi::text(sys::accel_error_message(error));
        sys::accel_error_free(error);
        message
    };
    let kind = ErrorKind::from_raw(status);
    Err(Error {
        kind,
        message: message
            .filter(|m| !m.is_empty())
            .unwrap_or_else(|| kind.to_string()),
    })
}
