//! The programs under test, and running them.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// A failure is kept too, so that every test reports it without building again.
static BINARY: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
    if let Some(path) = env::var_os("POLLY_JSCOP_BIN") {
        return path::absolute(path).map_err(|error| format!("POLLY_JSCOP_BIN: {error}"));
    }
    escargot::CargoBuild::new()
        .manifest_path(repository().join("Cargo.toml"))
        .package("polly-jscop")
        .bin("polly-jscop")
        .release()
        .run()
        .map(|built| built.path().to_owned())
        .map_err(|error| format!("cannot build polly-jscop: {error}"))
});

/// The binary that `POLLY_JSCOP_BIN` names, or else a release build of this checkout.
pub fn polly_jscop() -> Command {
    Command::new(BINARY.as_ref().unwrap_or_else(|error| panic!("{error}")))
}

pub fn clang() -> Command {
    Command::new("clang-22")
}

pub fn repository() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("the package is in the workspace")
}

/// Runs the command, and panics with all that it printed unless it succeeds. An internal error,
/// such as code that LLVM's verifier refuses, is only a warning to users, but a failure here.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {command:?}: {error}"),
    };
    assert!(
        output.status.success()
            && !String::from_utf8_lossy(&output.stderr).contains("internal error"),
        "{command:?}\nended with {}\n{}{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    output
}
