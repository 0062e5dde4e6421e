//! C++, Fortran and Rust programs, and calls in loops. A file in `tests/languages` names on its line
//! `optimized:` the functions whose new loops must run.

use std::fs;
use std::process::{Command, Output};

use jscop_tests::{clang, repository, succeed};
use rstest::rstest;

use crate::compiling::Project;

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn has_run_optimized(output: &Output, function: &str) -> bool {
    text(&output.stderr)
        .lines()
        .any(|line| line.contains(function) && line.ends_with(": optimized"))
}

fn run_both(project: &Project) -> [Output; 2] {
    ["ours", "theirs"].map(|name| succeed(&mut Command::new(project.path(name))))
}

#[rstest]
#[case("classes.cpp", "c++", "clang++-22")]
#[case("descriptors.f90", "fc", "flang-22")]
fn programs_print_the_same(#[case] file: &str, #[case] command: &str, #[case] compiler: &str) {
    let source = fs::read_to_string(repository().join("tests/languages").join(file)).unwrap();
    let project = Project::new(&[(file, &source)]);
    let flags = format!("-O3 -march=native -ffp-contract=off {file} -o");
    project.run(&format!("{command} --force --trace {flags} ours"));
    succeed(&mut project.command(Command::new(compiler), &format!("{flags} theirs")));
    let [ours, theirs] = run_both(&project);
    assert!(ours.stdout == theirs.stdout, "the outputs differ");
    let functions = source.lines().find_map(|line| line.split_once(" optimized: ")).unwrap().1;
    for function in functions.split_whitespace() {
        assert!(has_run_optimized(&ours, function), "{function}:\n{}", text(&ours.stderr));
    }
}

#[test]
fn rust_slices_are_optimized_and_still_checked() {
    let source = fs::read_to_string(repository().join("examples/rust/product.rs")).unwrap();
    let project = Project::new(&[("product.rs", &source)]);
    let plugin = format!("-Zllvm-plugins={}", text(&project.run("plugin-path").stdout));
    for (flags, name) in [(plugin.as_str(), "ours"), ("", "theirs")] {
        let line = format!("-Copt-level=3 {flags} product.rs -o {name}");
        let mut rustc = project.command(Command::new("rustc"), &line);
        succeed(rustc.env("RUSTC_BOOTSTRAP", "1").env("POLLY_JSCOP_OPTIONS", r#"{"trace":true}"#));
    }
    let run =
        |name, line| project.command(Command::new(project.path(name)), line).output().unwrap();
    let (ours, theirs) = (run("ours", "131"), run("theirs", "131"));
    assert!(
        ours.status.success() && has_run_optimized(&ours, "multiply"),
        "{}",
        text(&ours.stderr)
    );
    assert_eq!(text(&ours.stdout), text(&theirs.stdout));
    let too_short = run("ours", "131 1");
    assert!(text(&too_short.stderr).contains("the len is 17160 but the index is 17160"));
}

const PRINTING: &str = r#"#include <stdio.h>
__attribute__((noinline)) void visit(int n, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] += i - j;
      printf("%d %d %g\n", i, j, c[i * n + j]);
      if (i == j) printf("diagonal\n");
    }
}
float c[9];
int main(int argc, char **argv) { visit(2 + argc, c); }
"#;

#[test]
fn debug_calls_run_in_the_new_order() {
    let project = Project::new(&[("visit.c", PRINTING)]);
    let explanation = project.run("explain visit.c");
    assert!(text(&explanation.stdout).contains("--debug-call"), "{}", text(&explanation.stdout));
    project.run("cc --force --trace --debug-call printf -O2 visit.c -o ours");
    succeed(&mut project.command(clang(), "-O2 visit.c -o theirs"));
    let [ours, theirs] = run_both(&project);
    assert!(has_run_optimized(&ours, "visit"), "{}", text(&ours.stderr));
    assert_ne!(text(&ours.stdout), text(&theirs.stdout));
    let [ours, theirs] = [&ours, &theirs].map(|output| {
        let mut lines: Vec<_> = text(&output.stdout).lines().collect();
        lines.sort_unstable();
        lines
    });
    assert_eq!(ours, theirs);
}

/// LLVM has marked `c` as only written, in `product` and in its caller, before we read it back.
const WRITE_ONLY: &str = "#include <stdio.h>
__attribute__((noinline)) static void product(int n, double *restrict c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * a[k * n + j];
      c[i * n + j] = sum;
    }
}
__attribute__((noinline)) void twice(int n, double *restrict c, const double *a) {
  product(n, c, a);
  c[1] = 7;
  product(n - 1, c, a);
}
double a[90000], c[90000];
int main(int argc, char **argv) {
  for (int i = 0; i < 90000; i++) a[i] = 1.0 / (i % 97 + 3), c[i] = i;
  twice(299 + argc, c, a);
  for (int i = 0; i < 90000; i++) printf(\"%a\\n\", c[i]);
}
";

#[test]
fn callers_may_keep_what_llvm_inferred_of_the_old_code() {
    let project = Project::new(&[("twice.c", WRITE_ONLY)]);
    project.run("cc --trace -O3 -S -emit-llvm twice.c -o twice.ll");
    assert!(
        project
            .read("twice.ll")
            .lines()
            .any(|line| line.contains("@twice(") && line.contains("writeonly"))
    );
    // The whole pipeline again, as at link time.
    succeed(&mut project.command(clang(), "-O3 twice.ll -o ours"));
    succeed(&mut project.command(clang(), "-O3 twice.c -o theirs"));
    let [ours, theirs] = run_both(&project);
    assert!(has_run_optimized(&ours, "product"), "{}", text(&ours.stderr));
    assert!(ours.stdout == theirs.stdout, "the outputs differ");
}
