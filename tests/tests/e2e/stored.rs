//! Saved schedules: how `--schedules` finds them, and how they outlive changes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jscop_tests::{Level, clang, polly_jscop, repository, succeed};
use rstest::rstest;
use serde_json::{Value, json};

use crate::compiling::{PRODUCT, Project};

const IMPORTED: &str = "its schedule is imported";
const PACKING: &str = "tile S0.0 8 16 32; pack S0.2 b";

/// `product.c`, with the script's schedule in `scops/mine.jscop`.
fn saved(script: &str) -> Project {
    let project = Project::new(&[("product.c", PRODUCT)]);
    project.run("export product.c -o scops");
    let exported = format!("scops/{}", project.exported()[0]);
    let mut optimize =
        project.command(polly_jscop(), &format!("optimize {exported} -o scops/mine.jscop"));
    succeed(optimize.args(["--script", script]));
    fs::remove_file(project.path(&exported)).unwrap();
    project
}

fn messages(project: &Project, source: &str) -> String {
    let flags = "-O3 -Rpass=polly-jscop -Rpass-missed=polly-jscop -c";
    String::from_utf8(project.run(&format!("cc --schedules scops {flags} {source}")).stderr)
        .unwrap()
}

fn edit(project: &Project, change: impl FnOnce(&mut Value)) {
    let mut file = serde_json::from_str(&project.read("scops/mine.jscop")).unwrap();
    change(&mut file);
    project.write("scops/mine.jscop", &file.to_string());
}

#[rstest]
fn files_of_a_release_still_apply(
    #[base_dir = "released"]
    #[files("*/")]
    #[dirs]
    #[exclude(r"\.c$")]
    folder: PathBuf,
) {
    let source = fs::read_to_string(repository().join("tests/released/nests.c")).unwrap();
    let project = Project::new(&[("nests.c", &source)]);
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.collect();
    for file in &files {
        let linted = succeed(polly_jscop().arg("lint").arg(file));
        assert!(
            !String::from_utf8_lossy(&[linted.stdout, linted.stderr].concat()).contains("warn")
        );
    }
    let march = if Level::Avx2.runs_here() { "-march=x86-64-v3" } else { "-march=x86-64" };
    let mut compiler = project.command(polly_jscop(), "cc --force --strict --verify --schedules");
    compiler.arg(&folder).args(["-O3", march, "-Rpass=polly-jscop", "nests.c", "-o", "ours"]);
    let remarks = String::from_utf8(succeed(&mut compiler).stderr).unwrap();
    let used = [IMPORTED, "as it was exported"].map(|note| remarks.matches(note).count());
    assert!(used[0] + used[1] == files.len() && !remarks.contains("warning"), "{remarks}");
    succeed(project.command(clang(), "-O3 nests.c -o plain").arg(march));
    let [ours, plain] =
        ["ours", "plain"].map(|name| succeed(&mut Command::new(project.path(name))).stdout);
    assert!(ours == plain);
}

#[test]
fn a_file_keeps_its_script() {
    let project = saved("tile S0.0 8 8");
    let recipe = || {
        serde_json::from_str::<Value>(&project.read("scops/mine.jscop")).unwrap()["recipe"].take()
    };
    assert_eq!(recipe(), json!({ "script": "tile S0.0 8 8" }));
    let again = "optimize scops/mine.jscop -o scops/mine.jscop";
    succeed(project.command(polly_jscop(), again).args(["--script", "unroll S0.4 2"]));
    assert_eq!(recipe(), json!({ "script": "tile S0.0 8 8\nunroll S0.4 2" }));
    project.run(&format!("{again} --scheduler isl"));
    assert_eq!(recipe(), Value::Null);
}

#[rstest]
#[case::other_arithmetic(PRODUCT.replace("+=", "-="))]
#[case::other_names(PRODUCT.replace("n;", "size;").replace("n +", "size +").replace("n,", "size,").replace("*b", "*right").replace("b[", "right["))]
fn an_order_is_carried_over_to_like_loops(#[case] source: String) {
    let project = saved(PACKING);
    edit(&project, |file| file["recipe"] = Value::Null);
    project.write("product.c", &source);
    let told = messages(&project, "product.c");
    assert!(told.contains("its order still fits") && !told.contains("warning"), "{told}");
}

#[test]
fn a_script_is_run_again_on_other_loops_unless_the_order_was_edited() {
    let project = saved(PACKING);
    project.write("product.c", &PRODUCT.replace("k = 0", "k = i"));
    let told = messages(&project, "product.c");
    assert!(told.contains("its script is run again") && !told.contains("warning"), "{told}");
    edit(&project, |file| {
        file["statements"][0]["schedule"] = "{ S0[i, j, k] -> [i, k, j] }".into()
    });
    assert!(messages(&project, "product.c").contains("the file is stale"));
}

#[test]
fn a_schedule_that_has_become_illegal_is_not_carried_over() {
    let project = saved("interchange S0.0 S0.1");
    project.write("product.c", &PRODUCT.replace("b[k * n + j]", "c[k * n + i]"));
    let told = messages(&project, "product.c");
    assert!(told.contains("the file is stale") && !told.contains(IMPORTED), "{told}");
}

#[rstest]
#[case::as_it_is(PRODUCT.into(), "product.0")]
#[case::renamed(PRODUCT.replace("product", "multiply"), "multiply.0")]
#[case::renumbered(
    PRODUCT.replacen("{", "{ for (int i = 0; i < n; i++) c[i] = i; asm volatile(\"\" ::: \"memory\");", 1),
    "product.1"
)]
fn a_file_is_found_by_its_content(#[case] source: String, #[case] scop: &str) {
    let project = saved(PACKING);
    fs::rename(project.path("scops/mine.jscop"), project.path("scops/download (1).json")).unwrap();
    project.write("product.c", &source);
    let told = messages(&project, "product.c");
    assert!(told.contains(&format!("{scop}: {IMPORTED}")) && !told.contains("warning"), "{told}");
    assert_eq!(told.matches(IMPORTED).count(), 1, "{told}");
}

#[test]
fn a_file_that_nothing_uses_gets_a_warning_from_its_own_source() {
    let project = saved(PACKING);
    project.write("scops/second.jscop", &project.read("scops/mine.jscop"));
    let told = messages(&project, "product.c");
    assert!(told.contains("second.jscop is not used: product.0 has another file"), "{told}");

    project.write("other.c", &PRODUCT.replace("+=", "*="));
    let told = messages(&project, "other.c");
    assert!(!told.contains("warning") && !told.contains(IMPORTED), "{told}");

    project.write("scops/second.jscop", "{ broken");
    project.write("product.c", "int product(void) { return 0; }");
    let told = messages(&project, "product.c");
    assert!(
        told.contains("mine.jscop is not used: the source has no SCoP like product.0"),
        "{told}"
    );
    assert!(told.contains("second.jscop is not used: line 1"), "{told}");
}
