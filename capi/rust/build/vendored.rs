//! Compiles libaccel, and links it statically.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::setting;

pub fn link() -> Result<(), String> {
    let target = from_cargo("TARGET");
    let windows = target.contains("windows-gnu");
    if !windows && !target.contains("linux-gnu") {
        let advice = match target.ends_with("msvc") {
            true => {
                " Leave the vendored feature off, and set ACCEL_LIB_DIR to the zip's lib folder."
            }
            false => "",
        };
        return Err(format!(
            "libaccel can be compiled for linux-gnu and windows-gnu, but not for {target}.{advice}"
        ));
    }
    let root = sources()?;
    for part in ["include", "src", "capi/amalgam"] {
        println!("cargo:rerun-if-changed={}", root.join(part).display());
    }
    // Not capi as a whole, since Cargo's own output may be below it.
    for entry in root.join("capi").read_dir().into_iter().flatten().flatten() {
        if entry.path().is_file() {
            println!("cargo:rerun-if-changed={}", entry.path().display());
        }
    }

    let out = PathBuf::from(from_cargo("OUT_DIR"));
    let object = out.join("accel.o");
    let mut compile = tool("CXX", "g++", "c++");
    compile.arg("-Os");
    if !windows {
        compile.args(["-fPIC", "-fvisibility=hidden", "-ffunction-sections"]);
    }
    for folder in ["capi/amalgam", "include", "src", "third_party"] {
        compile.arg("-I").arg(root.join(folder));
    }
    compile.args(
        for_target("CXXFLAGS")
            .unwrap_or_default()
            .split_whitespace(),
    );
    // After CXXFLAGS, which may name an older standard for other code.
    compile
        .args(["-std=c++20", "-c"])
        .arg(root.join("capi/amalgam/accel.cpp"));
    run(compile.arg("-o").arg(&object))?;
    run(tool("AR", "ar", "ar")
        .arg("rcs")
        .args([out.join("libaccel.a"), object]))?;

    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static=accel");
    if windows {
        // Windows has no C++ runtime of MinGW's, and the linker's may be of other threads.
        let runtime = run(tool("CXX", "g++", "c++").arg("-print-file-name=libstdc++.a"))?;
        let folder = Path::new(runtime.trim()).parent().unwrap_or(&out);
        println!("cargo:rustc-link-search=native={}", folder.display());
        println!("cargo:rustc-link-lib=static:-bundle=stdc++");
        println!("cargo:rustc-link-lib=static:-bundle=pthread");
    } else {
        println!("cargo:rustc-link-lib=stdc++");
    }
    Ok(())
}

/// The packaged crate holds the sources, and a checkout has them around the crate.
fn sources() -> Result<PathBuf, String> {
    let here = PathBuf::from(from_cargo("CARGO_MANIFEST_DIR"));
    [here.join("libaccel"), here.join("../..")]
        .into_iter()
        .find(|root| root.join("capi/amalgam/accel.cpp").is_file())
        .ok_or_else(|| {
            "This copy of the crate lacks libaccel's sources; use the packaged crate, or a whole \
             checkout."
                .into()
        })
}

fn from_cargo(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// By the names that other crates read: CXX_x86_64_pc_windows_gnu, then CXX.
fn for_target(name: &str) -> Option<String> {
    let target = from_cargo("TARGET").replace('-', "_");
    setting(&format!("{name}_{target}")).or_else(|| setting(name))
}

/// The variable's command, which may have several words, or else the target's usual one.
fn tool(variable: &str, cross: &str, native: &str) -> Command {
    let (target, arch) = (from_cargo("TARGET"), from_cargo("CARGO_CFG_TARGET_ARCH"));
    let line = for_target(variable).unwrap_or_else(|| match target == from_cargo("HOST") {
        true => native.into(),
        false if target.contains("windows") => {
            // Debian has two compilers, and before GCC 13 only this one has std::thread.
            let posix = format!("{arch}-w64-mingw32-{cross}-posix");
            match Command::new(&posix).arg("--version").output() {
                Ok(_) => posix,
                Err(_) => format!("{arch}-w64-mingw32-{cross}"),
            }
        }
        false => format!("{arch}-linux-gnu-{cross}"),
    });
    if Path::new(&line).is_file() {
        return Command::new(line);
    }
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(native));
    command.args(words);
    command
}

/// What it printed.
fn run(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| {
        format!("Compiling libaccel needs {program}, which cannot be run: {error}. Install a C++20 compiler, or name one in CXX.")
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(format!("{program} could not build libaccel:\n{said}"))
}
