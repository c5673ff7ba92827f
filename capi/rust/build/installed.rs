//! Finds libaccel through pkg-config, or in the folder that ACCEL_LIB_DIR names.

use std::process::Command;

use crate::setting;

pub fn link() -> Result<(), String> {
    // Windows seldom has pkg-config.
    if let Some(folder) = setting("ACCEL_LIB_DIR") {
        println!("cargo:rustc-link-search=native={folder}");
        println!("cargo:rustc-link-lib=accel");
        return Ok(());
    }
    for variable in ["_PATH", "_LIBDIR", "_SYSROOT_DIR"] {
        println!("cargo:rerun-if-env-changed=PKG_CONFIG{variable}");
    }
    for flag in words(&link_flags()?) {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        }
    }
    Ok(())
}

fn link_flags() -> Result<String, String> {
    let program = setting("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let wanted = concat!(
        "accel >= ",
        env!("CARGO_PKG_VERSION_MAJOR"),
        ".",
        env!("CARGO_PKG_VERSION_MINOR")
    );
    let output = Command::new(&program)
        .args(["--print-errors", "--libs", wanted])
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

// pkg-config writes a space in a path as "\ ".
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            ' ' | '\n' => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words
}
