//! Runs every kernel of `tests/kernels` side by side with clang's version of it.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jscop_tests::Level::{self, Avx2, Avx512, Sse2};
use jscop_tests::{Driver, Program, clang, polly_jscop, repository, succeed};
use rstest::rstest;

const CASES_SHOWN: usize = 6;

static DRIVER: LazyLock<Driver> =
    LazyLock::new(|| Driver::build(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential")));

#[rstest]
fn same_bits(
    #[base_dir = "kernels"]
    #[files("*.c")]
    kernel: PathBuf,
    #[values(Sse2, Avx2, Avx512)] level: Level,
) {
    let program = DRIVER.against_ours(&kernel, level);
    if !level.runs_here() {
        let (kernel, march) = (kernel.display(), level.march());
        // Unlike `eprintln!`, this gets past the test harness's capture.
        let note = format!("{kernel}: verified but NOT RUN: this CPU lacks {march}\n");
        return io::stderr().write_all(note.as_bytes()).unwrap();
    }
    let transcript = program.run();
    assert_none(&program, "gave wrong results", &transcript.wrong_results());
    assert_none(&program, "ran the wrong version", &transcript.wrong_versions());
}

/// `same_bits` would be content with an inner loop.
#[rstest]
fn the_whole_nest_is_taken(
    #[base_dir = "kernels"]
    #[files("border_*.c")]
    #[files("conditional_*.c")]
    #[files("opaque_*.c")]
    #[files("scattered_*.c")]
    #[files("*_table.c")]
    #[files("checked_subscripts.c")]
    #[files("early_exit.c")]
    #[files("integer_forms.c")]
    #[files("alternating_rows.c")]
    kernel: PathBuf,
) {
    let mut compiler = polly_jscop();
    compiler.args(["cc", "--force", "-O3", "-Rpass=polly-jscop", "-Rpass-missed=polly-jscop"]);
    compiler.args(["-S", "-emit-llvm", "-o", "-", "-I"]).arg(repository().join("tests/driver"));
    let remarks = String::from_utf8(succeed(compiler.arg(kernel)).stderr).unwrap();
    let is_refusal = |line: &str| line.contains("left alone") && !line.contains("already removed");
    assert!(remarks.contains("kernel.0") && !remarks.lines().any(is_refusal), "{remarks}");
}

#[rstest]
fn same_bits_when_threads_take_turns(
    #[base_dir = "kernels"]
    #[files("*.c")]
    kernel: PathBuf,
) {
    static RUNTIME: LazyLock<PathBuf> = LazyLock::new(|| {
        let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join("turns.o");
        let source = repository().join("tests/driver/turns.c");
        succeed(clang().args(["-O2", "-c", "-o"]).arg(&object).arg(source));
        object
    });
    compare_in_parallel(&kernel, "turns", &[RUNTIME.as_os_str()]);
}

/// Each case is a process, and GNU's runtime starts sooner than LLVM's.
#[rstest]
fn same_bits_on_threads(#[values("flat_int", "last_errno", "temporary_row")] name: &str) {
    let kernel = repository().join(format!("tests/kernels/{name}.c"));
    compare_in_parallel(&kernel, "threads", &["-Wl,--no-as-needed", "-lgomp"].map(OsStr::new));
}

fn compare_in_parallel(kernel: &Path, purpose: &str, runtime: &[&OsStr]) {
    let ours = || {
        let mut command = polly_jscop();
        command.args(["cc", "--force", "--trace", "--parallel"]);
        command.arg("-Wno-unused-command-line-argument").args(runtime);
        command
    };
    let name = format!("{}-{purpose}", kernel.file_stem().unwrap().display());
    let level = if Avx2.runs_here() { Avx2 } else { Sse2 };
    let program = DRIVER.link(&name, kernel, level, ours);
    let transcript = program.run();
    assert_none(&program, "gave wrong results", &transcript.wrong_results());
    assert_none(&program, "ran the wrong version", &transcript.wrong_versions());
}

#[rstest]
#[case::rounding("ROUNDING", "c differs")]
#[case::stray_write("STRAY_WRITE", "differs at element -1")]
#[case::read_past_end("READ_PAST_END", "Segmentation fault")]
#[case::read_before_start("READ_BEFORE_START", "Segmentation fault")]
#[case::overlap_ignored("OVERLAP_IGNORED", "expect original")]
#[case::wrong_return("WRONG_RETURN", "kept value")]
fn the_driver_notices(#[case] fault: &str, #[case] symptom: &str) {
    let faulty_compiler = || {
        let mut command = clang();
        command.arg(format!("-D{fault}"));
        command
    };
    let kernel = repository().join("tests/driver/faulty_kernel.c");
    let program = DRIVER.link(fault, &kernel, Sse2, faulty_compiler);
    let wrong = program.run().wrong_results();
    assert!(wrong.iter().any(|case| case.contains(symptom)), "{wrong:?}");
}

#[track_caller]
fn assert_none(program: &Program, what: &str, cases: &[String]) {
    assert!(
        cases.is_empty(),
        "{} cases {what}; repeat one with `{} NUMBER`\n{}",
        cases.len(),
        program.path.display(),
        cases[..cases.len().min(CASES_SHOWN)].join("\n"),
    );
}
