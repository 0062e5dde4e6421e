//! `cc --verify`. A false `restrict` makes the two versions differ with no fault of ours.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use jscop_tests::{Driver, Level, polly_jscop, repository};
use rstest::rstest;
use tempfile::TempDir;

use crate::compiling::{MAIN, PRODUCT, Project};

const SIGABRT: i32 = 6;

fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Builds `kernel.c`, its loops exchanged, with `main.c`, and runs that with the arguments.
fn run_interchanged(kernel: &str, main: &str, arguments: &str) -> Output {
    let project = Project::new(&[("kernel.c", kernel), ("main.c", main)]);
    project.run("export kernel.c -o scops");
    let file = format!("scops/{}", project.exported()[0]);
    let statement = if kernel.contains("sum") { "S1" } else { "S0" };
    let mut optimize = project.command(polly_jscop(), &format!("optimize {file} -o {file}"));
    jscop_tests::succeed(
        optimize.args(["--script", &format!("interchange {statement}.0 {statement}.1")]),
    );
    project.run("cc --verify --strict --schedules scops -O3 -g -c kernel.c");
    project.run("cc kernel.o main.c -o program");
    project.command(Command::new(project.path("program")), arguments).output().unwrap()
}

#[rstest]
#[case::double("double", "the original loops give 2, and the new ones 1")]
#[case::short("short", "the original loops give 2, and the new ones 1")]
fn a_difference_is_named_and_ends_the_program(#[case] element: &str, #[case] values: &str) {
    let kernel = format!(
        "void shift(long n, {element} *restrict to, const {element} *restrict from) {{
           for (long i = 0; i < n; i++)
             for (long j = 0; j < n; j++) to[i * n + j] = from[i * n + j] + 1;
         }}"
    );
    let main = format!(
        "void shift(long, {element} *, const {element} *);
         {element} cells[300];
         int main(int count, char **words) {{ shift(9, cells + 100, cells + (count > 1 ? 92 : 0)); }}"
    );
    let honest = run_interchanged(&kernel, &main, "");
    assert!(honest.status.success() && honest.stderr.is_empty(), "{}", errors(&honest));
    let lying = run_interchanged(&kernel, &main, "overlap");
    assert_eq!(lying.status.signal(), Some(SIGABRT));
    let place = "polly-jscop: shift.0 at kernel.c:2: the two versions differ in `to` at [1][0]";
    assert_eq!(errors(&lying), format!("{place}: {values}\n"));
}

#[test]
fn a_value_that_stays_in_a_variable_is_compared() {
    let kernel = "int total(long n, int *restrict to, const int *restrict from) {
        int sum = 0;
        for (long i = 0; i < n; i++)
          for (long j = 0; j < n; j++) to[i * n + j] = 1, sum += from[i * n + j];
        return sum;
      }";
    let main = "int total(long, int *, const int *), cells[300];
      int main(void) { total(9, cells + 100, cells + 92); }";
    let message = errors(&run_interchanged(kernel, main, ""));
    assert!(message.contains("differ in `sum`: the original loops give 73"), "{message}");
}

#[test]
fn a_store_that_only_the_new_loops_make_is_a_difference() {
    let kernel = "void mark(long n, int *restrict to, const int *restrict from) {
        for (long i = 0; i < n; i++)
          for (long j = 0; j < n; j++) if (!from[i * n + j]) to[i * n + j] = 1;
      }";
    // Cell [0][1] is set before the original tests it for [1][0], and after the new loops do.
    let main = "void mark(long, int *, const int *);
      int cells[300];
      int main(void) {
        for (int i = 0; i < 300; i++) cells[i] = i != 93 && i != 101;
        mark(9, cells + 100, cells + 92);
      }";
    let message = errors(&run_interchanged(kernel, main, ""));
    assert!(message.contains("`to` at [1][0]: only the new loops store to it"), "{message}");
}

#[rstest]
#[case::fast_math("-ffast-math", "may differ by right")]
#[case::contraction("-ffp-contract=fast -mfma", "-ffp-contract=off would help")]
#[case::narrow_pointers("-m32 -msse2 -mfpmath=sse", "64-bit pointers")]
fn a_nest_that_cannot_be_compared_says_so(#[case] flags: &str, #[case] reason: &str) {
    let project = Project::new(&[("product.c", PRODUCT), ("main.c", MAIN)]);
    let built = errors(&project.run(&format!("cc --verify -O3 {flags} product.c main.c")));
    assert!(built.contains("product.0 is not compared") && built.contains(reason), "{built}");
    let ran = project.command(Command::new(project.path("a.out")), "90 90").output().unwrap();
    assert!(ran.status.success());
    assert_eq!(errors(&ran).matches("product.0: not compared").count(), 1, "{}", errors(&ran));
}

#[test]
fn a_nest_that_writes_too_much_runs_without_a_comparison() {
    let source = "#include <stdlib.h>
      __attribute__((noinline)) void spread(long n, char *restrict a) {
        for (long i = 0; i < 3; i++) for (long j = 0; j < n; j++) a[64 * j + i] += i;
      }
      int main(int count, char **words) {
        long n = (1L << 23) + count;
        char *a = calloc(n, 64);
        spread(n, a);
        return a[64 * n - 62] != 2;
      }";
    let project = Project::new(&[("spread.c", source)]);
    project.run("cc --force --verify -O2 -fno-unroll-loops spread.c");
    let ran = Command::new(project.path("a.out")).output().unwrap();
    assert!(ran.status.success() && errors(&ran).contains("not compared"), "{}", errors(&ran));
}

/// The driver compares them with clang's, on sizes and overlaps that make checks pass and fail.
#[rstest]
fn verified_kernels_give_their_usual_results(
    #[values(
        "conditional_store",
        "copying_memcpy",
        "factorization",
        "last_errno",
        "mirrored_rows",
        "returned_sum",
        "struct_matrices"
    )]
    kernel: &str,
    #[values("--force", "--parallel")] option: &str,
) {
    let folder = TempDir::new().unwrap();
    let compiler = || {
        let mut command = polly_jscop();
        command.args(["cc", "--force", "--trace", "--verify"]);
        command.args((option != "--force").then_some(option));
        command
    };
    let source = repository().join(format!("tests/kernels/{kernel}.c"));
    let program = Driver::build(folder.path()).link(kernel, &source, Level::Sse2, compiler);
    let transcript = program.run();
    assert_eq!([transcript.wrong_results(), transcript.wrong_versions()], [[""; 0]; 2]);
}
