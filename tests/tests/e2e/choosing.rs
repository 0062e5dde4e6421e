//! What the running program chooses: a version by its processor, and new or original loops by the clock.

use std::process::{Command, Output};

use jscop_tests::{clang, succeed};
use rstest::rstest;

use crate::compiling::{Project, errors};

/// Runs a product of sides `n` so many times, and prints a digest of all results.
const PROGRAM: &str = r#"
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void product(int n, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] = c[i * n + j] * 0.5f + a[i * n + k] * b[k * n + j];
}
int main(int count, char **words) {
  int n = atoi(words[1]);
  float *all = calloc(3 * n * n, sizeof *all);
  for (volatile int i = n * n; i < 3 * n * n; i++)
    all[i] = 1.0f / (i % 97 + 3);
  unsigned digest = 0;
  for (int calls = atoi(words[2]); calls--;) {
    product(n, all, all + n * n, all + 2 * n * n);
    for (volatile int i = 0; i < n * n; i += 7)
      digest = digest * 1000003 + ((unsigned *)all)[i];
  }
  printf("%x\n", digest);
}
"#;

struct Built(Project);

impl Built {
    fn new(options: &str, flags: &str) -> Self {
        let project = Project::new(&[("product.c", PROGRAM)]);
        project.run(&format!("cc --trace-versions {options} -O2 {flags} -c product.c"));
        succeed(&mut project.command(clang(), &format!("{flags} product.o -o ours")));
        succeed(&mut project.command(clang(), &format!("-O2 {flags} product.c -o theirs")));
        Self(project)
    }

    /// The trace, once the output is known to be that of clang's build.
    fn trace(&self, processor: Option<&str>, arguments: [&str; 2]) -> String {
        let mut ours = Command::new(self.0.path("ours"));
        if let Some(processor) = processor {
            ours = Command::new("qemu-x86_64");
            ours.args(["-cpu", processor]).arg(self.0.path("ours"));
        }
        let [ours, theirs]: [Output; 2] =
            [ours, Command::new(self.0.path("theirs"))].map(|mut own| succeed(own.args(arguments)));
        assert_eq!(ours.stdout, theirs.stdout);
        errors(&ours)
    }
}

#[rstest]
fn each_processor_gets_its_version_and_the_same_bits(#[values("on", "fast")] contraction: &str) {
    let built = Built::new("", &format!("-ffp-contract={contraction}"));
    assert!(built.trace(Some("Nehalem"), ["70", "1"]).contains("product.0: optimized\n"));
    assert!(built.trace(Some("Haswell"), ["70", "1"]).contains("for AVX2"));
    // The processor has AVX2, but the system does not save its registers.
    assert!(built.trace(Some("Haswell,-xsave"), ["70", "1"]).contains("product.0: optimized\n"));
    let native = built.trace(None, ["70", "1"]);
    assert_eq!(native.contains("for AVX-512"), is_x86_feature_detected!("avx512vl"), "{native}");
}

#[rstest]
#[case("", "", true, true)]
#[case("", "-mno-avx512f", true, false)]
#[case("", "-mno-avx", false, false)]
#[case("", "-march=x86-64-v2", false, false)]
#[case("", "-mprefer-vector-width=128", false, false)]
#[case("", "-ffreestanding", false, false)]
#[case("", "-ffast-math", false, false)]
#[case("--dispatch off", "", false, false)]
#[case("--dispatch always", "-march=x86-64-v2", true, true)]
fn the_flags_say_how_wide_a_version_may_be(
    #[case] options: &str,
    #[case] flags: &str,
    #[case] has_avx2: bool,
    #[case] has_avx512: bool,
) {
    let project = Project::new(&[("product.c", PROGRAM)]);
    project.run(&format!("cc {options} -O2 {flags} -w -S product.c"));
    let assembly = project.read("product.s");
    assert_eq!([assembly.contains("%ymm"), assembly.contains("%zmm")], [has_avx2, has_avx512]);
    assert!(!assembly.contains("vfmadd"));
}

#[test]
fn each_version_computes_in_the_vectors_of_its_processor() {
    let project = Project::new(&[("product.c", PROGRAM)]);
    project.run("cc -O2 -S -emit-llvm product.c");
    let module = project.read("product.ll");
    for lanes in [4, 8, 16] {
        assert!(module.contains(&format!("phi <{lanes} x float>")), "no sums in {lanes} lanes");
    }
}

#[test]
fn ten_thousand_random_choices_give_one_result() {
    let trace = Built::new("--clock random", "").trace(None, ["40", "10000"]);
    let count = |outcome| trace.matches(outcome).count();
    assert!(count(": optimized") > 1000 && count("the clock") > 1000, "{trace}");
}

/// With 256 instances in a tile and four to do, the new loops are many times slower.
#[test]
fn the_clock_leaves_new_loops_that_lose() {
    let project = Project::new(&[("product.c", PROGRAM)]);
    project.run("export product.c -o scops -- -O2");
    let file = std::fs::read_dir(project.path("scops")).unwrap().map(|entry| entry.unwrap().path());
    let file = file.filter(|file| file.to_string_lossy().contains("___product.0")).last().unwrap();
    let mut optimize = jscop_tests::polly_jscop();
    optimize.arg("optimize").arg(&file).arg("-o").arg(&file);
    succeed(optimize.args(["--script", "kernel S0 vector S0.0 64 jam S0.1 4"]));
    for (clock, is_left) in [("auto", false), ("always", true)] {
        project.run(&format!("cc --schedules scops --clock {clock} --trace -O2 product.c -o ours"));
        let trace = errors(&succeed(Command::new(project.path("ours")).args(["2", "300"])));
        assert_eq!(trace.ends_with("found them faster\n"), is_left, "{trace}");
    }
}

#[test]
fn a_large_product_that_runs_three_times_never_tries_the_original() {
    let trace = Built::new("", "").trace(None, ["400", "3"]);
    assert!(trace.contains("optimized") && !trace.contains("the clock"), "{trace}");
}

#[rstest]
fn choosing_suits_the_sanitizers(#[values("address", "memory", "thread")] sanitizer: &str) {
    let trace = Built::new("", &format!("-fsanitize={sanitizer}")).trace(None, ["40", "50"]);
    assert!(!trace.contains("Sanitizer"), "{trace}");
}
