//! Links the OpenMP runtime that `--parallel` code calls.

use std::ffi::OsString;
use std::fs::canonicalize;
use std::path::Path;
use std::process::{Command, Stdio};

/// With one of these, clang does not link, or links no library of its own accord.
const NO_LIBRARIES: [&str; 9] =
    ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-r", "-nostdlib", "-nodefaultlibs"];

/// Adds a runtime after the user's inputs. A program that does not call it does not load it, and
/// one that the user names comes first.
pub fn link(compiler: &Command, arguments: &mut Vec<OsString>) {
    if !needs_runtime(arguments) {
        return;
    }
    let is_static = arguments.iter().any(|word| word == "-static" || word == "-static-pie");
    // LLVM's copes better with a busy machine and with `fork`. GNU's comes with every gcc.
    let name = if is_static { "libomp.a" } else { "libomp.so" };
    // For another target, clang may still find the one that it has for this machine.
    let is_cross = arguments
        .iter()
        .any(|word| word == "-target" || word.as_encoded_bytes().starts_with(b"--target"));
    let llvms = find(compiler, arguments, name)
        .filter(|found| !is_cross || is_foreign(found, find(compiler, &[], name)));
    let library = llvms.unwrap_or_else(|| "-lgomp".into());
    let words = ["--push-state".into(), "--as-needed".into(), library, "--pop-state".into()];
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments.splice(end..end, words.into_iter().flat_map(|word| ["-Xlinker".into(), word]));
}

fn needs_runtime(arguments: &[OsString]) -> bool {
    let words = || arguments.iter().map(|word| word.to_string_lossy());
    // A library counts as an input, so it would make `cc -v` link.
    let has_input = words().any(|word| word == "-" || !word.starts_with('-'));
    let openmp = words().rfind(|word| {
        ["-fopenmp", "-fno-openmp"].contains(&&**word) || word.starts_with("-fopenmp=")
    });
    has_input
        && openmp.is_none_or(|word| word == "-fno-openmp")
        && !words().any(|word| NO_LIBRARIES.contains(&&*word))
}

/// The library's path, if the compiler has it for the target that the arguments name.
fn find(compiler: &Command, arguments: &[OsString], library: &str) -> Option<OsString> {
    let mut question = Command::new(compiler.get_program());
    question.arg(format!("-print-file-name={library}")).args(arguments).stdin(Stdio::null());
    let answer = String::from_utf8(question.output().ok()?.stdout).ok()?;
    let path = Path::new(answer.trim());
    (path.is_absolute() && path.is_file()).then(|| path.into())
}

fn is_foreign(library: &OsString, native: Option<OsString>) -> bool {
    native.is_none_or(|native| canonicalize(native).ok() != canonicalize(library).ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_link_with_no_runtime_gets_one() {
        for (line, expected) in [
            ("-O3 a.c -o a", true),
            ("a.o -fopenmp -fno-openmp", true),
            ("a.o -fopenmp-simd", true),
            ("-c a.c", false),
            ("a.o -fopenmp=libgomp", false),
            ("-v", false),
        ] {
            let words: Vec<_> = line.split(' ').map(Into::into).collect();
            assert_eq!(super::needs_runtime(&words), expected, "{line}");
        }
    }
}
