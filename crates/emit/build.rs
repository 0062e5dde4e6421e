//! Compiles the routines of `runtime/` to bitcode, with the clang of the LLVM that will read it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Each file, with the processor that it is compiled for. Most are the same for all.
const FILES: [(&str, &str); 9] = [
    ("clock", "x86_64"),
    ("processor", "x86_64"),
    ("profile", "x86_64"),
    ("last_error", "x86_64"),
    ("rows", "x86_64"),
    ("team", "x86_64"),
    ("team", "aarch64"),
    ("trace", "x86_64"),
    ("verify", "x86_64"),
];
/// The user's own build optimizes the code further, for its own target.
const FLAGS: &str = "-O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -ffreestanding -fPIC \
    -fno-strict-aliasing -fno-stack-protector -Wall -Wextra -Werror -emit-llvm -c";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    match compile() {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("polly-jscop needs clang 22 beside LLVM 22's other tools, but {cause}.");
            ExitCode::FAILURE
        }
    }
}

fn compile() -> Result<(), String> {
    let config = env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    let tools = output(Command::new(config).arg("--bindir"))?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for (name, processor) in FILES {
        let mut clang = Command::new(Path::new(tools.trim()).join("clang"));
        clang.arg(format!("--target={processor}-linux-gnu")).args(FLAGS.split_whitespace());
        clang.arg(format!("runtime/{name}.c")).arg("-o");
        output(clang.arg(folder.join(format!("{name}-{processor}.bc"))))?;
    }
    Ok(())
}

fn output(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().display().to_string();
    let done = command.output().map_err(|error| format!("`{name}` cannot be run: {error}"))?;
    if !done.status.success() {
        return Err(format!("`{name}` fails: {}", String::from_utf8_lossy(&done.stderr)));
    }
    Ok(String::from_utf8_lossy(&done.stdout).into())
}
