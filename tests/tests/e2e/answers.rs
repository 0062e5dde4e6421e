//! The default scheduler's answer: a script that gives the same loops, and versions that are each checked.

use std::fs;
use std::path::PathBuf;

use jscop_tests::{polly_jscop, repository, succeed};
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::files::run;

fn sample(name: &str) -> String {
    fs::read_to_string(repository().join(format!("examples/schedulers/samples/{name}.jscop")))
        .unwrap()
}

/// All of a file that decides the loops.
fn loops(file: &Value) -> Value {
    let versions = file["versions"].as_array().into_iter().flatten().map(loops);
    let keys = ["schedTree", "statements", "arrays", "when", "processor"].map(|key| &file[key]);
    json!([keys, versions.collect::<Vec<_>>()])
}

#[rstest]
fn the_printed_script_gives_the_same_loops(
    #[base_dir = "../examples/kernels"]
    #[files("*.c*")]
    source: PathBuf,
    #[values(("-march=x86-64", None), ("-march=x86-64-v4", Some("--parallel")))] (target, option): (
        &str,
        Option<&str>,
    ),
) {
    let folder = TempDir::new().unwrap();
    succeed(
        polly_jscop().arg("export").arg(&source).arg("-o").arg(folder.path()).args(["--", target]),
    );
    let files = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let largest = files.max_by_key(|file| (file.metadata().unwrap().len(), file.clone())).unwrap();
    let optimize = |options: &[&str]| {
        let output =
            succeed(polly_jscop().args(["optimize", "--json"]).arg(&largest).args(options));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let chosen = optimize(option.as_slice());
    let script = chosen["script"].as_str().unwrap();
    assert!(!script.contains("auto"), "{script}");
    assert_eq!(
        loops(&optimize(&["--script", script])["jscop"]),
        loops(&chosen["jscop"]),
        "{script}"
    );
}

#[test]
fn the_script_is_printed_and_kept_in_the_file() {
    let printed =
        run(&["optimize", "--print-script"], &[&sample("product")]).expect(0, "kernel S1");
    let exported = run(&["optimize", "--scheduler", "identity"], &[&sample("product")]).json();
    let file = run(&["optimize"], &[&exported]).expect(0, "legal").json();
    assert!(
        printed.text.starts_with(file["recipe"]["steps"].as_str().unwrap()),
        "{}",
        printed.text
    );
    run(&["optimize", "--print-script", "--scheduler", "isl"], &[&sample("product")])
        .expect(2, "answers with no script");
}

#[test]
fn the_candidates_are_told_with_their_costs() {
    run(&["optimize", "--candidates"], &[&sample("product")])
        .expect(0, "cycles: kernel S1 vector S1.0");
}

#[rstest]
#[case("product", "kernel S1 vector S1.1 8 jam S1.0 3", "jam 3")]
#[case("product", "share S0,S1.0 16; auto", "floord(n - 1, 16)")]
#[case("product", "kernel S1 vector S1.1 8 tile S1.1 64 tile S1.2 32 pack B", "B_packed")]
#[case("product", "threads S1.0 S1.1 4", "parallel")]
#[case("recurrence", "interleave S0 4", "jam 4")]
#[case("recurrence", "wavefront S0.0 1 S0.1 8 slope 2", ", parallel")]
#[case("stencil", "time-tile S0,S1.0 4 64", "64 * c1")]
#[case("product", "reverse S1.0; when n <= 4; otherwise; unroll S1.2 2", "// otherwise")]
#[case("product", "processor avx512; vectorize S1.1; otherwise", "vector 8")]
fn steps_on_nests_give_the_loops(#[case] name: &str, #[case] script: &str, #[case] expected: &str) {
    let result = run(&["optimize", "--script", script], &[&sample(name)]).expect(0, "legal").json();
    run(&["show"], &[&result]).expect(0, expected);
}

#[rstest]
#[case("kernel S1 vector S1.2 8", 1, "step 1")]
#[case("order S1,S0", 1, "step 1")]
#[case("kernel S0,S1", 2, "do not share all their loops")]
#[case("kernel S1; kernel S1", 2, "in no kernel yet")]
#[case("share S0,S1.1", 2, "depth 0 is the next")]
#[case("kernel S1 vector S1.1 8 pack B", 2, "needs a tile")]
#[case("kernel S1 vector S1.1 8 pack C", 2, "stay the same")]
#[case("tile S1.0 8; kernel S1", 2, "needs plain loop nests")]
#[case("kernel S1; cut-borders", 2, "must come before")]
#[case("cut-borders", 2, "no subscript is clamped")]
#[case("chunks S1.2 S1.2 1 sum C", 2, "updates that may be reordered")]
#[case("when q > 0", 2, "no affine condition")]
#[case("reverse S1.0; otherwise", 2, "need a `when`")]
#[case("reverse S1.2; when n < 9; otherwise", 1, "step 1")]
fn a_bad_step_on_nests_is_refused(#[case] script: &str, #[case] status: i32, #[case] cause: &str) {
    run(&["optimize", "--script", script], &[&sample("product")]).expect(status, cause);
}

#[test]
fn an_illegal_version_makes_the_file_illegal() {
    let mut version: Value = serde_json::from_str(&sample("recurrence")).unwrap();
    let mut file = version.clone();
    version["statements"][0]["schedule"] = "{ S0[i, j] -> [-i, j] }".into();
    file["versions"] = json!([version]);
    run(&["validate"], &[&sample("recurrence"), &file]).expect(1, "version 1");
    file["versions"] = json!([file.clone()]);
    run(&["validate"], &[&sample("recurrence"), &file]).expect(2, "/versions/0/versions");
}
