//! Names, which all come from the library.

use std::fmt;

use crate::error::call;
use crate::{ffi, sys, Result};

/// The name of every feature that the library knows, such as `tensor-cores` and `avx2`.
pub fn features() -> impl Iterator<Item = &'static str> {
    // SAFETY: any index is allowed, and the names are static.
    (0..).map_while(|index| unsafe { ffi::name(sys::accel_feature_name(index)) })
}

pub(crate) fn name(enumeration: sys::accel_enum, value: i32) -> Option<&'static str> {
    // SAFETY: any value is allowed, and the names are static.
    unsafe { ffi::name(sys::accel_enum_name(enumeration, value)) }
}

pub(crate) fn display(
    enumeration: sys::accel_enum,
    value: i32,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match name(enumeration, value) {
        Some(name) => f.pad(name),
        None => fmt::Display::fmt(&value, f),
    }
}

pub(crate) fn parse(enumeration: sys::accel_enum, name: &str) -> Result<i32> {
    let name = ffi::c_string(name)?;
    // SAFETY: the name outlives the call.
    call(0, |value, error| unsafe {
        sys::accel_enum_parse(enumeration, name.as_ptr(), value, error)
    })
}

macro_rules! enumeration {
    (
        $(#[$doc:meta])*
        $name:ident: $enumeration:ident { $($(#[$variant_doc:meta])* $variant:ident = $value:ident,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
            /// A value with no variant in this version of the crate.
            #[non_exhaustive]
            Other(i32),
        }

        impl $name {
            /// From the C value.
            pub fn from_raw(value: i32) -> Self {
                match value {
                    $($crate::sys::$value => Self::$variant,)*
                    other => Self::Other(other),
                }
            }

            /// The C value.
            pub fn to_raw(self) -> i32 {
                match self {
                    $(Self::$variant => $crate::sys::$value,)*
                    Self::Other(value) => value,
                }
            }

            /// Every value that the loaded library knows.
            pub fn all() -> impl Iterator<Item = Self> {
                let first = [$($crate::sys::$value),*][0];
                (first..)
                    .take_while(|&v| $crate::names::name($crate::sys::$enumeration, v).is_some())
                    .map(Self::from_raw)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::names::display($crate::sys::$enumeration, self.to_raw(), f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                $crate::names::parse($crate::sys::$enumeration, name).map(Self::from_raw)
            }
        }
    };
}

pub(crate) use enumeration;
