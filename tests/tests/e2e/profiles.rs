//! `cc --profile-generate` and `cc --profile-use`.

use std::process::Command;

use jscop_tests::{clang, succeed};
use rstest::rstest;
use serde_json::{Value, json};

use crate::compiling::{Project, errors};

/// A hot filter with a small window, a product that is cold, and a loop that is no SCoP. It forks once.
const PROGRAM: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void filter(int n, int w, float *out, const float *in, const float *weights) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int y = 0; y < w; y++)
        for (int x = 0; x < w; x++)
          out[i * n + j] += in[(i + y) * (n + w) + j + x] * weights[y * w + x];
}
__attribute__((noinline)) void rare(int n, float *c, const float *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}
float in[400 * 400], out[400 * 400];
int main(int count, char **words) {
  int n = atoi(words[1]), w = atoi(words[2]);
  for (volatile int i = 0; i < 400 * 400; i++)
    in[i] = 1.0f / (i % 97 + 3);
  for (int calls = 0; calls < 99; calls++)
    filter(n, w, out, in, in);
  filter(n, w, out, out, in);
  if (count > 3)
    rare(n, out, in);
  if (!fork())
    exit(0);
  wait(0);
  printf("%a\n", out[n + 5]);
}
"#;

fn run(project: &Project, program: &str, arguments: &str) -> std::process::Output {
    succeed(&mut project.command(Command::new(project.path(program)), arguments))
}

/// With two runs in its profile.
fn recorded() -> Project {
    let project = Project::new(&[("filter.c", PROGRAM)]);
    project.run("cc --profile-generate -O2 filter.c -o recording");
    succeed(&mut project.command(clang(), "-O2 filter.c -o theirs"));
    for _ in 0..2 {
        assert_eq!(
            run(&project, "recording", "200 3").stdout,
            run(&project, "theirs", "200 3").stdout
        );
    }
    project
}

#[test]
fn runs_merge_and_a_child_repeats_nothing() {
    let text = recorded().read("polly-jscop.profile");
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of = |function: &str| {
        lines.iter().filter(|line| line["site"]["function"] == function).collect::<Vec<_>>()
    };
    assert_eq!(
        of("filter").iter().map(|line| line["calls"].as_u64()).collect::<Vec<_>>(),
        [Some(100); 2]
    );
    assert!(of("rare").is_empty() && of("main").len() == 4, "{text}");
}

#[test]
fn the_sizes_and_the_failed_checks_reach_the_file() {
    let project = recorded();
    project.run("export --profile-use polly-jscop.profile filter.c -o scops -- -O2");
    let name = project.exported().into_iter().find(|name| name.contains("___filter.0")).unwrap();
    let file: Value = serde_json::from_str(&project.read(&format!("scops/{name}"))).unwrap();
    assert_eq!(file["profile"]["sizes"][0]["values"], json!({ "n": 200, "w": 3 }));
    let failed = file["profile"]["failed"].as_object().unwrap();
    assert!(
        failed.iter().all(|(check, share)| check.contains("overlap") && *share == 0.01)
            && failed.len() == 1
    );
}

#[test]
fn cold_nests_stay_and_hot_ones_get_their_sizes() {
    let project = recorded();
    let build = "cc --profile-use polly-jscop.profile --trace-versions -Rpass-missed=polly -Rpass=polly -O2 filter.c -o ours";
    let remarks = errors(&project.run(build));
    assert!(remarks.contains("it is cold") && !remarks.contains("rare.0:"), "{remarks}");
    assert!(remarks.contains("n == 200") && remarks.contains("w == 3"), "{remarks}");
    for (arguments, is_recorded) in [("200 3", true), ("150 5 rare", false)] {
        let ours = run(&project, "ours", arguments);
        assert_eq!(ours.stdout, run(&project, "theirs", arguments).stdout);
        let is_special = ["version 1", "version 2"].iter().any(|own| errors(&ours).contains(own));
        assert!(
            errors(&ours).contains("optimized") && is_special == is_recorded,
            "{}",
            errors(&ours)
        );
    }
}

#[rstest]
#[case::missing(None, "nothing.profile: No such file")]
#[case::cut_short(Some("{\"site\":{\"file\""), "line 1 column")]
#[case::empty(Some(""), "it has no run")]
fn a_broken_profile_is_a_warning(#[case] contents: Option<&str>, #[case] cause: &str) {
    let project = Project::new(&[("filter.c", PROGRAM)]);
    contents.inspect(|text| project.write("nothing.profile", text));
    let remarks =
        errors(&project.run("cc --profile-use nothing.profile -Rpass=polly -O2 -c filter.c"));
    assert!(remarks.contains(cause) && remarks.contains("rare.0: "), "{remarks}");
}

#[test]
fn a_stale_profile_is_a_warning() {
    let project = recorded();
    project.write("filter.c", &PROGRAM.replace("* weights[y * w + x]", "+ weights[x]"));
    let remarks =
        errors(&project.run("cc --profile-use polly-jscop.profile -Rpass=polly -O2 -c filter.c"));
    assert!(remarks.contains("stale for filter") && remarks.contains("filter.0: "), "{remarks}");
}

#[test]
fn what_is_cold_in_the_profile_of_llvm_stays() {
    let project = Project::new(&[("filter.c", PROGRAM)]);
    succeed(&mut project.command(clang(), "-O2 -fprofile-generate=raw filter.c -o counting"));
    run(&project, "counting", "200 3");
    succeed(&mut project.command(Command::new("llvm-profdata-22"), "merge raw -o counts"));
    let remarks = errors(
        &project.run("cc -fprofile-use=counts -Rpass=polly -Rpass-missed=polly -O2 -c filter.c"),
    );
    assert!(remarks.contains("filter.0: ") && !remarks.contains("rare.0: "), "{remarks}");
}
