//! Links the libaccel that is installed, or else compiles its sources into the program.

mod installed;
mod vendored;

use std::env;
use std::process::exit;

/// A variable that is set and not empty. Cargo builds again when it changes.
fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn link() -> Result<(), String> {
    if env::var_os("CARGO_FEATURE_VENDORED").is_some() {
        return vendored::link();
    }
    installed::link().or_else(|absent| {
        vendored::link().map_err(|failure| {
            format!(
                "{failure}\n\nIt was to be compiled because none is installed:\n{absent}\n\
                 To use one that is, put the folder of its accel.pc in PKG_CONFIG_PATH, \
                 or set ACCEL_LIB_DIR to its lib folder."
            )
        })
    })
}

fn main() {
    if let Err(why) = link() {
        eprintln!("{why}");
        exit(1);
    }
}
