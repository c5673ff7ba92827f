//! Holds the crate to the installed `accel.h`. Every list here is read from the header, so
//! whatever it gains is missed at once.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// Macros with no Rust form: they serve the preprocessor or `dlopen`.
const C_ONLY: [&str; 3] = ["ACCEL_ACCEL_H", "ACCEL_API", "ACCEL_SONAME"];

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var(variable).unwrap_or_else(|_| default.into()))
}

fn include_folder() -> PathBuf {
    let folder = run(tool("PKG_CONFIG", "pkg-config").args(["--variable=includedir", "accel"]));
    folder.trim().replace("\\ ", " ").into()
}

/// A C declaration, such as `const char *name`, as a name and a Rust type.
fn declaration(text: &str) -> (String, String) {
    let (text, length) = text.split_once('[').unwrap_or((text, ""));
    let words: Vec<_> = words(text).collect();
    let mut rust = match words[words.len() - 2] {
        "uint32_t" => "u32",
        "int32_t" => "i32",
        "uint64_t" => "u64",
        "size_t" => "usize",
        "char" => "std::os::raw::c_char",
        "void" => "()",
        other => other,
    }
    .to_owned();
    for depth in 0..text.matches('*').count() {
        let constant = depth == 0 && words.contains(&"const");
        rust = format!("*{} {rust}", if constant { "const" } else { "mut" });
    }
    if !length.is_empty() {
        rust = format!("[{rust}; {length}");
    }
    (words[words.len() - 1].into(), rust)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

#[derive(Default)]
struct Header {
    constants: Vec<String>,
    structs: Vec<(String, Vec<(String, String)>)>,
    functions: Vec<(String, String)>,
}

fn header() -> Header {
    let text = fs::read_to_string(include_folder().join("accel/accel.h")).unwrap();
    let text: String = text
        .split("/*")
        .map(|part| part.split_once("*/").map_or(part, |p| p.1))
        .collect();
    let (directives, code): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with('#'));
    let code = code.join(" ");
    let mut header = Header::default();

    let macros = directives
        .iter()
        .filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
    let macros = macros.filter(|name| !name.contains('(') && !C_ONLY.contains(name));
    let enumerators =
        words(&code).filter(|word| word.starts_with("ACCEL_") && *word != "ACCEL_API");
    header.constants = macros.chain(enumerators).map(String::from).collect();

    for rest in code.split("typedef struct ").skip(1) {
        let (name, rest) = rest.split_once(' ').unwrap();
        if let Some(body) = rest.strip_prefix('{') {
            let body = body.split_once('}').unwrap().0.trim();
            header.structs.push((
                name.into(),
                body.split_terminator(';').map(declaration).collect(),
            ));
        }
    }
    for rest in code.split("ACCEL_API ").skip(1) {
        let (start, rest) = rest.split_once('(').unwrap();
        let (name, result) = declaration(start);
        let parameters = rest
            .split_once(')')
            .unwrap()
            .0
            .split(',')
            .filter(|p| *p != "void");
        let types: Vec<_> = parameters
            .map(|parameter| declaration(parameter).1)
            .collect();
        header.functions.push((
            name,
            format!("unsafe extern \"C\" fn({}) -> {result}", types.join(", ")),
        ));
    }
    assert!(
        header.constants.len() > 90 && header.structs.len() > 10 && header.functions.len() > 60
    );
    header
}

fn compile_and_run(compiler: &mut Command, file: &str, source: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
    let program = path.with_extension("");
    fs::write(&path, source).unwrap();
    run(compiler.arg(&path).arg("-o").arg(&program));
    run(&mut Command::new(program))
}

#[test]
fn sys_has_the_c_compilers_constants_layouts_and_types() -> std::fmt::Result {
    let header = header();
    let mut c = String::from("#include <accel/accel.h>\n#include <stdio.h>\nint main(void) {\n");
    let mut rust =
        format!("#![allow(unused)] #[path = \"{SOURCES}/sys.rs\"] mod sys; use sys::*;\n");
    rust += "use std::mem::*;\n";
    // Never called, so nothing has to be linked.
    for (name, signature) in &header.functions {
        writeln!(rust, "fn has_{name}() -> {signature} {{ {name} }}")?;
    }
    rust += "fn main() {\n";
    for name in &header.constants {
        writeln!(c, r#"printf("{name} %lld\n", (long long){name});"#)?;
        writeln!(rust, r#"println!("{name} {{}}", {name});"#)?;
    }
    for (name, fields) in &header.structs {
        writeln!(
            c,
            r#"printf("{name} %zu %zu\n", sizeof({name}), _Alignof({name}));"#
        )?;
        writeln!(
            rust,
            r#"println!("{name} {{}} {{}}", size_of::<{name}>(), align_of::<{name}>());"#
        )?;
        writeln!(rust, "let value: {name} = unsafe {{ zeroed() }};")?;
        for (field, field_type) in fields {
            writeln!(
                c,
                r#"printf("{name}.{field} %zu\n", offsetof({name}, {field}));"#
            )?;
            writeln!(rust, "let field: *const {field_type} = &value.r#{field};")?;
            writeln!(
                rust,
                "let offset = field as usize - &value as *const _ as usize;"
            )?;
            writeln!(rust, r#"println!("{name}.{field} {{offset}}");"#)?;
        }
    }
    let c = compile_and_run(
        tool("CC", "cc").arg("-I").arg(include_folder()),
        "layout_c.c",
        &(c + "}"),
    );
    let rust = compile_and_run(
        tool("RUSTC", "rustc").arg("--edition=2021"),
        "layout_rust.rs",
        &(rust + "}"),
    );
    assert_eq!(c.lines().count(), rust.lines().count());
    for (c, rust) in c.lines().zip(rust.lines()) {
        assert_eq!(rust, c);
    }
    Ok(())
}

#[test]
fn the_safe_api_uses_all_of_the_header() {
    // The first two are the same for every call, and the rest are worked out from other values.
    let needless = [
        "reserved",
        "ACCEL_VERSION",
        "compute_capability_major",
        "compute_capability_minor",
    ];
    let files = fs::read_dir(SOURCES)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let safe: String = files
        .filter(|path| !path.ends_with("sys.rs"))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let used: Vec<_> = words(&safe).chain(needless).collect();

    let header = header();
    let functions = header.functions.iter().map(|function| &function.0);
    let fields = header
        .structs
        .iter()
        .flat_map(|s| &s.1)
        .map(|field| &field.0);
    let missing: Vec<_> = functions
        .chain(fields)
        .chain(&header.constants)
        .filter(|name| !used.contains(&name.as_str()))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
