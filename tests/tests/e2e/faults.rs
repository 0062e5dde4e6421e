//! Programs of the kinds that have broken polyhedral optimizers. Each must print what it does
//! without us, and says in comments what else is expected:
//!
//! - `flags:` more options for the C compiler
//! - `options:` more of our own
//! - `seconds:` the processor time that compiling may take
//! - `remark:` and `never:` text that the compiler's remarks have, and do not have
//! - `ir:` and `not-ir:` text that the optimized IR has, and does not have
//! - `trace:` text that the program's trace has

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jscop_tests::{clang, polly_jscop, repository, succeed};
use rstest::rstest;
use tempfile::TempDir;

fn directives<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let comments =
        source.lines().filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("; ")));
    comments.filter_map(move |comment| comment.strip_prefix(name)?.strip_prefix(": "))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Builds `program` with our optimizer, and gives the remarks.
fn build(file: &Path, source: &str, flags: &[&str], program: &Path) -> String {
    let seconds = directives(source, "seconds").next().unwrap_or("20");
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("ulimit -t {seconds} && exec \"$@\""), "sh"]);
    if file.extension().is_some_and(|extension| extension == "c") {
        limited.arg(polly_jscop().get_program()).args(["cc", "--force", "--trace"]);
        limited.args(directives(source, "options"));
        limited.args(["-Rpass=polly-jscop", "-Rpass-missed=polly-jscop"]);
        limited.args(["-fno-caret-diagnostics", "-Xclang", "-llvm-verify-each"]);
        return text(&succeed(limited.arg(file).args(flags).arg("-o").arg(program)).stderr);
    }
    // Our pass runs alone, because others would remove what the file is about.
    let plugin = text(&succeed(polly_jscop().arg("plugin-path")).stdout);
    let optimized = program.with_extension("bc");
    limited.env("POLLY_JSCOP_OPTIONS", r#"{"force":true,"trace":true}"#);
    limited.args(["opt-22", "-load-pass-plugin", plugin.trim(), "-passes=polly-jscop,verify"]);
    limited.args(["-pass-remarks=polly-jscop", "-pass-remarks-missed=polly-jscop"]);
    let remarks = text(&succeed(limited.arg(file).arg("-o").arg(&optimized)).stderr);
    succeed(clang().arg(optimized).arg("-o").arg(program));
    remarks
}

#[rstest]
fn behaves_as_without_us(
    #[base_dir = "faults"]
    #[files("*")]
    file: PathBuf,
) {
    let (folder, source) = (TempDir::new().unwrap(), fs::read_to_string(&file).unwrap());
    let [reference, ours] = ["reference", "ours"].map(|name| folder.path().join(name));
    let include = format!("-I{}", repository().join("tests/driver").display());
    let flags: Vec<_> = ["-O3", "-lm", &include]
        .into_iter()
        .chain(directives(&source, "flags").flat_map(str::split_whitespace))
        .collect();
    succeed(clang().arg(&file).args(&flags).arg("-o").arg(&reference));
    let remarks = build(&file, &source, &flags, &ours);
    let [expected, found] = [reference, ours].map(|program| succeed(&mut Command::new(program)));
    let trace = text(&found.stderr);

    assert_eq!(text(&found.stdout), text(&expected.stdout), "{remarks}{trace}");
    for (name, output) in [("remark", &remarks), ("trace", &trace)] {
        for wanted in directives(&source, name) {
            assert!(output.contains(wanted), "no {name} has `{wanted}`:\n{remarks}{trace}");
        }
    }
    for unwanted in directives(&source, "never").chain(["warning:"]) {
        assert!(!remarks.contains(unwanted), "a remark has `{unwanted}`:\n{remarks}");
    }
    let wanted = directives(&source, "ir").map(|part| (part, true));
    let claims: Vec<_> =
        wanted.chain(directives(&source, "not-ir").map(|part| (part, false))).collect();
    if !claims.is_empty() {
        let mut compiler = polly_jscop();
        compiler.args(["cc", "--force", "-S", "-emit-llvm", "-o", "-"]).args(&flags).arg(&file);
        let module = text(&succeed(&mut compiler).stdout);
        for (part, is_wanted) in claims {
            assert_eq!(module.contains(part), is_wanted, "`{part}` in:\n{module}");
        }
    }
}

#[rstest]
fn debug_information_does_not_change_the_code(
    #[values("imperfect_vla", "returned_sum", "struct_matrices", "temporary_row")] kernel: &str,
) {
    let tests = repository().join("tests");
    let [without, with] = ["-g0", "-g"].map(|level| {
        let mut compiler = polly_jscop();
        compiler.args(["cc", "--force", "-O3", "-S", "-emit-llvm", "-o", "-", level, "-I"]);
        compiler.arg(tests.join("driver")).arg(tests.join(format!("kernels/{kernel}.c")));
        let module = text(&succeed(&mut compiler).stdout);
        let instructions =
            module.lines().filter(|line| line.starts_with("  ") && !line.contains("#dbg_"));
        let plain = instructions.filter_map(|line| line.split(['!', '#']).next());
        plain.map(|line| line.trim_end_matches([',', ' ']).to_owned()).collect::<Vec<_>>()
    });
    assert!(without.iter().any(|line| line.contains("jscop.loop")));
    assert_eq!(without, with);
}
