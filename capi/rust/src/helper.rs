use std::env;
use std::os::raw::c_char;

use crate::{ffi, sys};

/// Lets this program be its own helper, so that isolated discovery needs no `accel-probe`.
///
/// Call it first in `main`. In an ordinary run it returns at once. In a run that discovery started
/// it does the helper's job, and never returns.
pub fn helper_main() {
    // On Windows the library reads the arguments itself, so one that is not Unicode may be empty.
    let words: Vec<_> = env::args_os()
        .map(|word| ffi::c_string(word).unwrap_or_default())
        .collect();
    let mut argv: Vec<_> = words.iter().map(|w| w.as_ptr() as *mut c_char).collect();
    // SAFETY: the words outlive the call, which does not write to them.
    unsafe { sys::accel_helper_main(argv.len() as i32, argv.as_mut_ptr()) }
}
