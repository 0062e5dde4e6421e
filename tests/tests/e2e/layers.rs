//! The files of `tests/layers`. Each is a C file that ends with its commands and their output:
//!
//! - `// dump: ARGUMENTS` runs `polly-jscop dump`.
//! - `// show: SCRIPT` prints the loops of the first SCoP of `kernel` after the script.
//!
//! The output follows in lines that begin with `//|`, and must be the same line for line. With
//! `UPDATE_EXPECTED=1` the tests write it into the files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use jscop_tests::{polly_jscop, succeed};
use rstest::rstest;
use tempfile::TempDir;

const EXPECTED: &str = "//|";
/// The same IR and the same target on every machine.
const CLANG: [&str; 3] = ["--", "--target=x86_64-linux-gnu", "-march=x86-64"];

fn dump(file: &Path, arguments: &str) -> Vec<u8> {
    succeed(polly_jscop().arg("dump").args(arguments.split(' ')).arg(file).args(CLANG)).stdout
}

fn show(file: &Path, script: &str) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    let exported =
        succeed(polly_jscop().arg("export").arg(file).arg("-o").arg(folder.path()).args(CLANG));
    let exported = String::from_utf8(exported.stdout).unwrap();
    let scop = exported.lines().find(|name| name.contains("kernel.0")).expect("a SCoP");
    let changed = folder.path().join("changed.jscop");
    succeed(polly_jscop().args(["optimize", scop, "--script", script, "-o"]).arg(&changed));
    succeed(polly_jscop().arg("show").arg(changed)).stdout
}

#[rstest]
fn gives_the_expected_text(
    #[base_dir = "layers"]
    #[files("*.c")]
    file: PathBuf,
) {
    let (source, mut found, mut commands) = (fs::read_to_string(&file).unwrap(), String::new(), 0);
    for line in source.lines().filter(|line| !line.starts_with(EXPECTED)) {
        found += &format!("{line}\n");
        let output = match line.split_once(": ") {
            Some(("// dump", arguments)) => dump(&file, arguments),
            Some(("// show", script)) => show(&file, script),
            _ => continue,
        };
        assert!(!output.is_empty(), "`{line}` prints nothing");
        commands += 1;
        for line in String::from_utf8(output).unwrap().lines() {
            found += &format!("{}\n", format!("{EXPECTED} {line}").trim_end());
        }
    }
    assert!(commands > 0, "the file has no command");
    if env::var_os("UPDATE_EXPECTED").is_some() {
        return fs::write(&file, found).unwrap();
    }
    let same = source.lines().zip(found.lines()).take_while(|(a, b)| a == b).count();
    assert!(
        found == source,
        "{} differs from line {} on; found:\n{found}",
        file.display(),
        same + 1
    );
}
