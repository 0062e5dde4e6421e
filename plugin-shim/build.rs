//! Compiles the shim against LLVM 22's headers. The compiler that loads the plugin supplies LLVM.

use std::env;
use std::process::{Command, ExitCode};

const ADVICE: &str = "On Debian or Ubuntu: apt-get install clang-22 llvm-22-dev. \
    Elsewhere, set LLVM_CONFIG to the llvm-config of an LLVM 22.";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    match compile() {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("polly-jscop needs LLVM 22 and its headers, but {cause}.\n{ADVICE}");
            ExitCode::FAILURE
        }
    }
}

fn compile() -> Result<(), String> {
    let program = env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    let ask = |question: &str| {
        let output = Command::new(&program).arg(question).output();
        let output = output.map_err(|error| format!("`{program}` cannot be run: {error}"))?;
        Ok::<_, String>(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let version = ask("--version")?;
    if !version.starts_with("22.") {
        return Err(format!("`{program}` is of LLVM {version}"));
    }
    let headers = ask("--includedir")?;
    if !std::path::Path::new(&headers).join("llvm/IR/Function.h").exists() {
        return Err(format!("there are none in {headers}"));
    }
    let flags = ask("--cxxflags")?;
    let mut build = cc::Build::new();
    // As system headers, LLVM's own are exempt from our warnings.
    build
        .flags(flags.split_whitespace().filter(|flag| !flag.starts_with("-I")))
        .flag("-isystem")
        .flag(&headers);
    build
        .cpp(true)
        .files(["src/pass.cpp", "src/queries.cpp", "src/edits.cpp", "src/modules.cpp"])
        .files(["src/aliases.cpp", "src/features.cpp", "src/outlining.cpp", "src/threads.cpp"])
        .flags(["-fno-rtti", "-fvisibility=hidden"])
        .opt_level(1)
        .debug(false)
        .warnings_into_errors(true)
        .compile("jscop_shim");
    Ok(())
}
