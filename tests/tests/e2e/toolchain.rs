//! What the rest of the toolchain sees of us: remarks, metadata, debug locations, sanitizers, LTO.

use std::process::Command;

use jscop_tests::{clang, succeed};
use rstest::rstest;
use serde_json::Value;

use crate::compiling::{MAIN, PRODUCT, Project, errors};

const LOOPS: &str = "int opaque(int);
void loops(int n, float *restrict c, const float *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
  for (int i = 0; i < 2; i++)
    opaque(i);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[i * n + j] +=
        opaque(j);
}
";

fn printed(output: &std::process::Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn explain_has_one_entry_for_each_source_loop() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    let text = printed(&project.run("explain loops.c"));
    let entries: Vec<_> = text.lines().filter(|line| !line.starts_with(' ')).collect();
    let expected = [
        "loops.c:3: loops.0 is optimized",
        "loops.c:4: part of loops.0, which is optimized",
        "loops.c:5: part of loops.0, which is optimized",
        "loops.c:7: no SCoP: LLVM has already removed it",
        "loops.c:9: no SCoP because of loops.c:12: the call of `opaque`",
        "loops.c:10: no SCoP: a single loop",
    ];
    assert_eq!(entries.len(), expected.len(), "{text}");
    assert!(entries.iter().zip(expected).all(|(entry, start)| entry.starts_with(start)), "{text}");

    let events: Value =
        serde_json::from_slice(&project.run("explain loops.c --json").stdout).unwrap();
    assert_eq!(events[0]["loops"][1]["line"], 5);
    assert_eq!([&events[2]["loop"]["line"], &events[2]["place"]["line"]], [9, 12]);
}

#[rstest]
#[case("-O0", "use -O1 or higher")]
#[case("-Os", "optimized for size")]
#[case("-Oz", "optimized for size")]
#[case("-ffp-model=strict", "strict floating-point")]
fn options_that_keep_us_out_hold_even_with_force(#[case] option: &str, #[case] reason: &str) {
    let project = Project::new(&[("product.c", PRODUCT)]);
    let text = printed(&project.run(&format!("explain --force product.c -- {option}")));
    assert_eq!(text.lines().filter(|line| line.contains(reason)).count(), 3, "{text}");
    assert_eq!(text.lines().count(), 3, "{text}");
}

#[test]
fn optimization_records_have_the_conditions_and_the_obstacles() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    project.run(
        "cc -O3 -c loops.c -fsave-optimization-record -foptimization-record-passes=polly-jscop",
    );
    let text = project.read("loops.opt.yaml");
    let has = |parts: &[&str]| {
        text.split("--- ").any(|record| parts.iter().all(|part| record.contains(part)))
    };
    assert!(
        has(&["!Passed", "Line: 3,", "lanes", "the original loops run unless: n >="]),
        "{text}"
    );
    assert!(has(&["!Missed", "Line: 12,", "the loop at loops.c:9 is left alone"]), "{text}");
    assert_eq!(text.matches("--- !").count(), 6, "{text}");
}

/// The depths of the loops that LLVM takes to be parallel, from 1.
fn parallel_depths(project: &Project, options: &str) -> Vec<String> {
    let plugin = printed(&project.run("plugin-path"));
    succeed(&mut project.command(clang(), "-O1 -S -emit-llvm kernel.c"));
    let mut opt = project.command(
        Command::new("opt-22"),
        "-disable-output -passes=polly-jscop,print<loops> kernel.ll",
    );
    opt.args(["-load-pass-plugin", plugin.trim()]).env("POLLY_JSCOP_OPTIONS", options);
    let loops = errors(&succeed(&mut opt));
    let depth = |line: &str| {
        Some(line.split_once("Parallel Loop at depth ")?.1.split(' ').next()?.to_owned())
    };
    loops.lines().filter_map(depth).collect()
}

#[rstest]
#[case("a[(i - 1) * n + j]", "tuned", true)]
#[case("a[(i - 1) * n + j]", "identity", true)]
#[case("a[(i - 1) * n + j] * a[i * n + j - 1]", "identity", false)]
fn llvm_is_told_which_loops_are_parallel(
    #[case] value: &str,
    #[case] scheduler: &str,
    #[case] has_one: bool,
) {
    let loops = "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++)";
    let source = format!("void kernel(int n, float *a) {{ {loops} a[i * n + j] += {value}; }}");
    let project = Project::new(&[("kernel.c", &source)]);
    let options = format!(r#"{{"force": true, "choice": {{"scheduler": "{scheduler}"}}}}"#);
    let depths = parallel_depths(&project, &options);
    assert_eq!(!depths.is_empty(), has_one);
    assert!(scheduler != "identity" || depths.iter().all(|depth| depth == "2"), "{depths:?}");
}

#[rstest]
fn the_optimized_loops_run_right_with(
    #[values(
        "-flto",
        "-flto=thin",
        "-fopenmp",
        "-fsanitize=address",
        "-fsanitize=thread",
        "-fsanitize=memory",
        "-fsanitize=undefined -fsanitize-trap=undefined"
    )]
    flags: &str,
) {
    let source = PRODUCT.replacen("  for", "#pragma omp parallel for num_threads(2)\n  for", 1);
    let project = Project::new(&[("product.c", &source), ("main.c", MAIN)]);
    project.run(&format!("cc --force --trace -O2 {flags} main.c product.c -o ours"));
    succeed(&mut project.command(clang(), "-O2 main.c product.c -o theirs"));
    let [ours, theirs] =
        ["ours", "theirs"].map(|name| succeed(Command::new(project.path(name)).arg("99")));
    assert_eq!(ours.stdout, theirs.stdout);
    let trace = errors(&ours);
    let has_run =
        trace.lines().any(|line| line.contains("product") && line.ends_with(": optimized"));
    // The checks for undefined behaviour are branches of the program, which may keep us out.
    assert!(has_run || flags.contains("undefined"), "{trace}");
}

#[test]
fn the_address_sanitizer_names_the_source_line_of_new_code() {
    let project = Project::new(&[("product.c", PRODUCT), ("main.c", MAIN)]);
    project.run("cc --trace -O3 -g -fsanitize=address main.c product.c -o ours");
    let mut ours = Command::new(project.path("ours"));
    let report = errors(&ours.arg("101").output().unwrap());
    assert!(report.contains("buffer-overflow") && report.contains("product.c:"), "{report}");
}

#[test]
fn new_arithmetic_keeps_its_source_line() {
    let project = Project::new(&[("product.c", PRODUCT)]);
    project.run("cc -O3 -g -S -emit-llvm product.c");
    let module = project.read("product.ll");
    let products = module.lines().filter(|line| line.contains("fmul <"));
    let places: Vec<_> =
        products.map(|line| line.split_once("!dbg ").expect("a location").1).collect();
    assert!(!places.is_empty());
    for place in places {
        assert!(module.contains(&format!("\n{place} = !DILocation(line: 5,")), "{place}");
    }
}

/// isl fails at whichever operation the budget ends on.
#[rstest]
fn an_isl_error_in_any_phase_leaves_the_loops_alone(
    #[values("model", "dependences", "schedule", "check", "loops")] phase: &str,
    #[values(1, 40, 300)] operations: u32,
) {
    let project = Project::new(&[("product.c", PRODUCT)]);
    let options =
        format!("--{phase}-budget {operations} -O2 -Rpass-missed=polly-jscop -S -emit-llvm");
    let remarks = errors(&project.run(&format!("cc {options} product.c")));
    assert!(remarks.contains("operations ran out") && !remarks.contains("warning"), "{remarks}");
    assert!(!project.read("product.ll").contains("jscop."));
}
