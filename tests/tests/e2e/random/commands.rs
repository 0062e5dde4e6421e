//! Running compilers and the programs that they make.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// What the command wrote to standard output and to standard error.
pub fn run(command: &mut Command) -> Result<[String; 2], String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() {
        return Ok([printed, errors]);
    }
    Err(format!("{command:?} ended with {}\n{printed}{errors}", output.status))
}

/// Threads that spin while they wait would crawl on a busy machine.
pub fn with_threads(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive");
    command
}
