use std::{fmt, ptr};

use crate::{ffi, sys, ErrorKind};

/// A failure, with a sentence that names its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    code: &'static str,
    message: String,
}

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// A stable name for the cause: the kind's name, or from [`System::require`](crate::System::require)
    /// a finding's or a candidate's code.
    pub fn code(&self) -> &'static str {
        self.code
    }

    pub(crate) fn invalid(message: String) -> Self {
        Self {
            kind: ErrorKind::InvalidArgument,
            code: name_of(sys::ACCEL_ERROR_INVALID_ARGUMENT),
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

fn name_of(status: sys::accel_status) -> &'static str {
    // SAFETY: the string is static.
    unsafe { ffi::name(sys::accel_enum_name(sys::ACCEL_ENUM_STATUS, status)) }.unwrap_or_default()
}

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
    let (code, message) = unsafe {
        let code = ffi::name(sys::accel_error_code(error));
        let message = ffi::text(sys::accel_error_message(error));
        sys::accel_error_free(error);
        (code, message)
    };
    let kind = ErrorKind::from_raw(status);
    Err(Error {
        kind,
        code: code
            .filter(|c| !c.is_empty())
            .unwrap_or_else(|| name_of(status)),
        message: message
            .filter(|m| !m.is_empty())
            .unwrap_or_else(|| kind.to_string()),
    })
}
