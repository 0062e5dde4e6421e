//! `cc`, `export`, `import` and the plugin, as users run them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use jscop_tests::{clang, polly_jscop, repository, succeed};
use rstest::rstest;
use serde_json::Value;
use tempfile::TempDir;

pub const PRODUCT: &str = "void product(int n, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
";

pub const MAIN: &str = "#include <stdio.h>
#include <stdlib.h>
void product(int n, float *c, const float *a, const float *b);
float a[10000], c[10000];
int main(int argc, char **argv) {
  for (int i = 0; i < 10000; i++) a[i] = i % 7;
  for (int i = 1; i < argc; i++) product(atoi(argv[i]), c, a, a);
  printf(\"%g\\n\", c[3]);
}
";

pub struct Project(TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, mut program: Command, line: &str) -> Command {
        program.current_dir(self.0.path()).args(line.split_whitespace());
        program
    }

    pub fn attempt(&self, line: &str) -> Output {
        self.command(polly_jscop(), line).output().unwrap()
    }

    pub fn run(&self, line: &str) -> Output {
        succeed(&mut self.command(polly_jscop(), line))
    }

    /// The names of the files in `scops`, sorted.
    pub fn exported(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("scops")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[rstest]
fn the_three_steps_give_the_same_code_as_cc(
    #[values("x86-64", "x86-64-v3", "x86-64-v4")] level: &str,
) {
    let project = Project::new(&[("product.c", PRODUCT)]);
    project.run(&format!("export product.c -o scops -- -march={level}"));
    let [file] = &project.exported()[..] else { panic!("one SCoP is expected") };
    project.run(&format!("optimize scops/{file} -o scops/{file}"));
    project.run(&format!("import product.c --from scops -o steps.ll -- -march={level}"));
    project.run(&format!("cc -O3 -march={level} -S -emit-llvm product.c -o whole.ll"));
    assert_eq!(project.read("steps.ll"), project.read("whole.ll"));
    assert!(project.read("whole.ll").contains("jscop.loop"));
}

#[rstest]
#[case("x86-64", "xmm", "ymm")]
#[case("x86-64-v3", "ymm", "zmm")]
#[case("skylake-avx512", "zmm", "none")]
fn the_kernel_uses_the_widest_vectors_of_the_target(
    #[case] cpu: &str,
    #[case] used: &str,
    #[case] absent: &str,
) {
    let project = Project::new(&[("product.c", PRODUCT)]);
    project.run(&format!("cc --dispatch off -O3 -march={cpu} -S product.c"));
    let assembly = project.read("product.s");
    let is_product =
        |line: &&str| (line.contains("fmadd") || line.contains("mulps")) && line.contains(used);
    assert!(assembly.lines().filter(is_product).count() >= 8, "{assembly}");
    assert!(!assembly.contains(&format!("%{absent}")));
}

#[test]
fn cc_links_and_small_sizes_keep_the_original_loops() {
    let project = Project::new(&[("product.c", PRODUCT), ("main.c", MAIN)]);
    project.run("cc --trace -O3 -Werror -c product.c");
    project.run("cc -Werror main.c product.o -o ours");
    succeed(&mut project.command(clang(), "-O3 main.c product.c -o theirs"));
    let [ours, theirs] = ["ours", "theirs"]
        .map(|name| succeed(Command::new(project.path(name)).args(["2", "2", "100", "99", "2"])));
    assert_eq!(ours.stdout, theirs.stdout);
    let trace = errors(&ours);
    let outcomes: Vec<_> =
        trace.lines().map(|line| line.split(": ").take(3).collect::<Vec<_>>().join(" ")).collect();
    let [original, optimized] =
        ["polly-jscop product.0 original", "polly-jscop product.0 optimized"];
    assert_eq!(outcomes, [original, optimized, original], "{trace}");
}

#[test]
fn a_scheduler_that_fails_does_not_break_a_build_with_werror() {
    let config = "[schedulers.broken]\ncommand = [\"false\"]\n";
    let project = Project::new(&[("product.c", PRODUCT), ("tools.toml", config)]);
    let output = project.run("cc --config tools.toml --scheduler broken -O3 -Werror -c product.c");
    assert!(errors(&output).contains("warning: polly-jscop"), "{}", errors(&output));
}

#[test]
fn cc_returns_the_status_of_clang() {
    let project = Project::new(&[("broken.c", "int x = ;")]);
    let output = project.attempt("cc -O3 -c broken.c");
    assert_eq!(output.status.code(), Some(1));
    assert!(errors(&output).contains("broken.c:1"));
}

#[test]
fn remarks_say_what_was_done_and_why_not() {
    let indirect = "void gather(int n, int *a, const int *index) {\n  for (int i = 0; i < n; i++)\n    for (int j = 0; j < n; j++)\n      a[index[i * n + j]] += 1;\n}\n";
    let project = Project::new(&[("loops.c", &format!("{indirect}{PRODUCT}"))]);
    let remarks =
        errors(&project.run("cc -O3 -c loops.c -Rpass=polly-jscop -Rpass-missed=polly-jscop"));
    let on_line = |line: u32, text: &str| {
        remarks
            .lines()
            .any(|remark| remark.starts_with(&format!("loops.c:{line}:")) && remark.contains(text))
    };
    assert!(on_line(4, "`a` may overlap `index`; `restrict` would help"), "{remarks}");
    assert!(on_line(7, "lanes"), "{remarks}");
}

#[test]
fn explain_gives_the_conditions_in_the_terms_of_the_source() {
    let project = Project::new(&[("product.c", PRODUCT)]);
    let printed = String::from_utf8(project.run("explain product.c").stdout).unwrap();
    for expected in
        ["product.c:2: product.0 is optimized", "    n >= ", "`c` and `a` do not overlap"]
    {
        assert!(printed.contains(expected), "{printed}");
    }
}

#[rstest]
fn other_ways_of_building_keep_the_optimized_loops(
    #[values("-O1", "-g", "-flto", "-flto=thin", "-fsanitize=address", "-x c++")] flags: &str,
) {
    let project = Project::new(&[("product.c", PRODUCT)]);
    project.run(&format!("cc -O3 {flags} -S -emit-llvm product.c -o product.ll"));
    assert!(project.read("product.ll").contains("jscop.loop"));
    succeed(
        &mut project.command(Command::new("opt-22"), "-passes=verify -disable-output product.ll"),
    );
}

#[test]
fn fortran_computes_the_same_with_fc() {
    let source = repository().join("tests/fortran/product.f90");
    let project = Project::new(&[("product.f90", &fs::read_to_string(source).unwrap())]);
    project.run("fc --trace -O3 -ffp-contract=off product.f90 -o ours");
    succeed(
        &mut project
            .command(Command::new("flang-22"), "-O3 -ffp-contract=off product.f90 -o theirs"),
    );
    let [ours, theirs] =
        ["ours", "theirs"].map(|name| succeed(&mut Command::new(project.path(name))));
    assert_eq!(ours.stdout, theirs.stdout);
    assert!(errors(&ours).contains(": optimized"), "{}", errors(&ours));
    project.run("export product.f90 -o scops");
    project.run("import product.f90 --from scops -o product.o");
    assert!(!project.exported().is_empty());
}

#[test]
fn sources_of_one_name_keep_their_own_files() {
    let project =
        Project::new(&[("a/kernel.c", PRODUCT), ("b/kernel.c", &PRODUCT.replace("+=", "-="))]);
    for source in ["a/kernel.c", "b/kernel.c", "a/kernel.c"] {
        project.run(&format!("export {source} -o scops"));
    }
    assert_eq!(project.exported().len(), 2);
    project.run("import a/kernel.c --from scops -o a.o");
    project.run("import b/kernel.c --from scops -o b.bc");
}

#[test]
fn a_source_that_has_moved_finds_its_file() {
    let project = Project::new(&[("old/product.c", PRODUCT), ("new/product.c", PRODUCT)]);
    project.run("export old/product.c -o scops");
    project.run("import new/product.c --from scops --force -o product.ll");
    assert!(project.read("product.ll").contains("jscop.loop"));
}

#[test]
fn ir_is_exported_and_imported_like_source() {
    let project = Project::new(&[("product.c", PRODUCT)]);
    succeed(&mut project.command(clang(), "-O1 -S -emit-llvm product.c -o input.ll"));
    project.run("export input.ll -o scops");
    let [file] = &project.exported()[..] else { panic!("one SCoP is expected") };
    project.run(&format!("optimize scops/{file} -o scops/{file}"));
    project.run("import input.ll --from scops -o output.ll");
    assert!(project.read("output.ll").contains("jscop.loop"));
}

#[test]
fn a_value_that_llvm_carries_in_a_register_is_read_from_its_cell() {
    let scan = "void scan(int n, double *a, double *b) { for (int i = 0; i < n; i++) a[i + 1] = a[i] + b[i]; }";
    let project = Project::new(&[("scan.c", scan)]);
    project.run("export scan.c -o scops");
    let loops = project.run(&format!("show scops/{}", project.exported()[0])).stdout;
    let loops = String::from_utf8(loops).unwrap();
    assert!(
        loops.contains("S0(c0);  // MemRef_a[c0 + 1] <- MemRef_a[c0], MemRef_b[c0]"),
        "{loops}"
    );
}

#[test]
fn a_file_with_no_scop_is_no_error() {
    let project = Project::new(&[("plain.c", "int twice(int x) { return 2 * x; }")]);
    project.run("export plain.c -o scops");
    assert!(project.exported().is_empty());
    project.run("import plain.c --from scops -o plain.o");
    assert!(project.path("plain.o").exists());
}

fn delete(_: &Project, file: &Path) {
    fs::remove_file(file).unwrap();
}

fn edit_source(project: &Project, _: &Path) {
    project.write("product.c", &PRODUCT.replace("k = 0", "k = 1"));
}

fn truncate(_: &Project, file: &Path) {
    fs::write(file, "{ \"context\": ").unwrap();
}

fn reverse_the_sum(_: &Project, file: &Path) {
    let mut scop: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    scop["statements"][0]["schedule"] = "{ S0[i, j, k] -> [i, j, -k] }".into();
    fs::write(file, scop.to_string()).unwrap();
}

#[rstest]
#[case::missing(delete, 2, "No such file")]
#[case::stale(edit_source, 2, "stale")]
#[case::broken(truncate, 2, "line 1")]
#[case::illegal(reverse_the_sum, 1, "illegal")]
fn import_names_a_bad_file_and_writes_nothing(
    #[case] spoil: fn(&Project, &Path),
    #[case] status: i32,
    #[case] cause: &str,
) {
    let project = Project::new(&[("product.c", PRODUCT), ("earlier.o", "an earlier result")]);
    project.run("export product.c -o scops");
    let file = project.exported().remove(0);
    spoil(&project, &project.path(&format!("scops/{file}")));
    for output in ["earlier.o", "new.o"] {
        let refusal = project.attempt(&format!("import product.c --from scops -o {output}"));
        assert_eq!(refusal.status.code(), Some(status), "{}", errors(&refusal));
        assert!(
            errors(&refusal).contains(&file) && errors(&refusal).contains(cause),
            "{}",
            errors(&refusal)
        );
    }
    assert_eq!(project.read("earlier.o"), "an earlier result");
    assert!(!project.path("new.o").exists());
}

#[test]
fn a_schedule_whose_arithmetic_could_overflow_is_not_generated() {
    let project = Project::new(&[("product.c", PRODUCT)]);
    project.run("export product.c -o scops");
    let file = format!("scops/{}", project.exported().remove(0));
    let mut scop: Value = serde_json::from_str(&project.read(&file)).unwrap();
    scop["statements"][0]["schedule"] =
        "{ S0[i, j, k] -> [i, j, k + 4611686018427387904 * j] }".into();
    project.write(&file, &scop.to_string());
    let report = project.run("import product.c --from scops -o product.ll --json");
    assert!(String::from_utf8_lossy(&report.stdout).contains("overflow"));
    assert!(!project.read("product.ll").contains("jscop.loop"));
}

#[test]
fn clang_and_opt_load_the_plugin_by_themselves() {
    let project = Project::new(&[("product.c", PRODUCT)]);
    let plugin = String::from_utf8(project.run("plugin-path").stdout).unwrap();
    let by_clang = succeed(
        project
            .command(clang(), "-O3 -S -emit-llvm product.c -o -")
            .arg(format!("-fpass-plugin={}", plugin.trim())),
    );
    succeed(&mut project.command(clang(), "-O1 -S -emit-llvm product.c"));
    let mut opt = project.command(
        Command::new("opt-22"),
        "-passes=polly-jscop,verify -S product.ll -load-pass-plugin",
    );
    for output in [by_clang, succeed(opt.arg(plugin.trim()))] {
        assert!(String::from_utf8_lossy(&output.stdout).contains("x float>"));
    }
}

#[rstest]
#[case::missing("no-such-clang")]
#[case::wrong("gcc")]
fn without_clang_22_the_message_says_what_to_install(#[case] compiler: &str) {
    let output = polly_jscop()
        .env("POLLY_JSCOP_CLANG", compiler)
        .args(["cc", "--version"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(errors(&output).contains("apt-get install clang-22"), "{}", errors(&output));
}

#[test]
fn bench_compares_results_and_reports_ratios() {
    let project = Project::new(&[("sum.c", "#include <stdio.h>\nint main(void) { puts(\"3\"); }")]);
    let report: Value =
        serde_json::from_slice(&project.run("bench . --json --runs 1").stdout).unwrap();
    assert_eq!(report["kernels"][0]["builders"]["polly"]["status"], "identical");
    assert!(report["over_best_peer"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_demo_goes_through_the_service() {
    let mut demo = Command::new(repository().join("scripts/demo"));
    let output = succeed(demo.env("POLLY_JSCOP_BIN", polly_jscop().get_program()));
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("The results match") && printed.contains("speed-up"), "{printed}");
    assert!(errors(&output).contains("lanes"), "{}", errors(&output));
}
