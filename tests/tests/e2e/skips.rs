//! Nests in which a branch on data skips a loop, without `--force`.

use std::process::Command;

use jscop_tests::{clang, succeed};
use rstest::rstest;

use crate::compiling::{Project, errors};

/// `TEST` guards the innermost loop. Each call's name goes to standard error before its trace.
const PROGRAM: &str = r#"#include <stdio.h>
#include <string.h>
enum { N = 150, CELLS = N * N };
__attribute__((noinline)) void product(int n, double *c, double *a, double *b, double *mask) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      if (TEST) {
        double factor = a[i * n + k];
        for (int j = 0; j < n; j++) c[i * n + j] += factor * b[k * n + j];
      }
}
double a[CELLS], b[CELLS], c[CELLS], mask[CELLS];
__attribute__((noinline)) void run(const char *name, int zero, double *tested) {
  for (volatile int i = 0; i < CELLS; i++)
    a[i] = 1 + i % 3, b[i] = -1.0 / (1 + i % 5), c[i] = 1, mask[i] = i != zero;
  volatile int n = N;
  fprintf(stderr, "%s: ", name);
  product(n, c, a, b, tested);
  fwrite(c, sizeof c, 1, stdout);
}
int main(void) {
  run("first", 0, mask);
  run("dense", -1, mask);
  run("last", CELLS - 1, mask);
  run("written", -1, c);
  run("dense", -1, mask);
  run("middle", CELLS / 2 + 7, mask);
}
"#;

fn project(test: &str) -> Project {
    Project::new(&[("skip.c", &PROGRAM.replace("(TEST)", &format!("({test})")))])
}

#[rstest]
fn the_new_loops_run_only_if_nothing_is_skipped(
    #[values(
        "mask[i * n + k] != 0",
        "a[i * n + k] > 0 && mask[i * n + k] != 0",
        "mask[i * n + k] > 0 || b[k * n + i] > 0"
    )]
    test: &str,
) {
    let project = project(test);
    project.run("cc --trace -O3 skip.c -o ours");
    succeed(&mut project.command(clang(), "-O3 skip.c -o theirs"));
    let [ours, theirs] =
        ["ours", "theirs"].map(|name| succeed(&mut Command::new(project.path(name))));
    assert!(ours.stdout == theirs.stdout, "the outputs differ");
    let trace = errors(&ours);
    let skips = "skips its loop";
    let endings = [skips, "optimized", skips, "overlap", "optimized", skips];
    assert_eq!(trace.lines().count(), endings.len(), "{trace}");
    assert!(trace.lines().zip(endings).all(|(line, ending)| line.ends_with(ending)), "{trace}");
}

#[rstest]
#[case("c[i * n + k] != 0", "the nest writes the array that it tests")]
#[case("mask[(int)a[k] & 63] != 0", "it cannot be tested before the nest")]
fn a_test_that_cannot_be_made_ahead_is_not_taken_unasked(
    #[case] test: &str,
    #[case] reason: &str,
    #[values("", "--parallel")] option: &str,
) {
    let explanation = project(test).run(&format!("explain {option} skip.c")).stdout;
    let text = String::from_utf8_lossy(&explanation);
    let entry = text.lines().find(|line| line.starts_with("skip.c:5: no SCoP"));
    assert!(entry.is_some_and(|entry| entry.contains(reason)), "{text}");
}
