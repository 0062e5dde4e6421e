//! What a function's target and attributes forbid us to add, and what our functions take from it.

use std::process::Command;

use jscop_tests::{polly_jscop, succeed};
use rstest::rstest;

use crate::compiling::{MAIN, PRODUCT, Project};

/// The module or the assembly, and the remarks.
fn compiled(source: &str, line: &str) -> [String; 2] {
    let project = Project::new(&[("product.c", source)]);
    let remarks = "-Rpass=polly-jscop -Rpass-missed=polly-jscop";
    let output = project.run(&format!("{line} -O3 {remarks} -S product.c -o -"));
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[rstest]
#[case("-mno-implicit-float", "must not use vector registers")]
#[case("--target=amdgcn-amd-amdhsa -nogpulib -nogpuinc", "no general-purpose processor")]
#[case("-m32 -msse2 -ffreestanding", "freestanding")]
fn a_function_that_allows_no_new_code_is_left_alone(#[case] flags: &str, #[case] reason: &str) {
    let [module, remarks] = compiled(PRODUCT, &format!("cc --force -emit-llvm {flags}"));
    assert!(!module.contains("jscop") && remarks.contains(reason), "{remarks}");
}

#[rstest]
#[case("--target=wasm32 -msimd128")]
#[case("-ffreestanding")]
#[case("-fno-builtin-malloc")]
fn no_library_is_called_where_there_may_be_none(#[case] flags: &str) {
    let [assembly, remarks] = compiled(PRODUCT, &format!("cc --force {flags}"));
    for function in ["malloc", "free", "__multi3", "__errno_location"] {
        assert!(!assembly.contains(function), "{function} is called: {remarks}");
    }
    let [assembly, _] = compiled(PRODUCT, &format!("cc --force --scheduler identity {flags}"));
    assert!(assembly.contains("product.optimized") && !assembly.contains("__multi3"));
}

#[test]
fn real_time_code_does_not_allocate() {
    let product = PRODUCT.replacen(") {", ") __attribute__((nonblocking)) {", 1);
    let project = Project::new(&[("product.c", &product), ("main.c", MAIN)]);
    project.run("cc -O3 -fsanitize=realtime product.c main.c");
    succeed(&mut project.command(Command::new(project.path("a.out")), "100"));
}

#[test]
fn new_code_is_compiled_and_linked_like_its_function() {
    let attributes =
        r#"extern "C" inline __attribute__((used, section("fast"), patchable_function_entry(4)))"#;
    let source = format!("{attributes} {PRODUCT}");
    let [module, _] = compiled(&source, "c++ -x c++ -emit-llvm -fstack-protector-all");
    let is_ours = |line: &&str| line.starts_with("define") && line.contains("@product.optimized");
    let head = module.lines().find(is_ours).expect("the nest is optimized");
    assert!(head.contains(r#"section "fast" comdat($product)"#), "{head}");
    let group = head.split(' ').find(|word| word.starts_with('#')).unwrap();
    let own =
        module.lines().find(|line| line.starts_with(&format!("attributes {group} "))).unwrap();
    assert!(own.contains("sspreq") && !own.contains("patchable"), "{own}");
}

#[test]
fn invalid_code_is_taken_out_again() {
    // The verifier finds this use before its definition once the new code is linked in.
    let module = "define void @fill(ptr %a, i64 %n) {
      entry:
        %early = add i64 %late, 1
        %late = add i64 %n, 1
        br label %loop
      loop:
        %i = phi i64 [0, %entry], [%next, %loop]
        %cell = getelementptr inbounds i64, ptr %a, i64 %i
        store i64 %i, ptr %cell
        %next = add nsw i64 %i, 1
        %again = icmp slt i64 %next, %n
        br i1 %again, label %loop, label %done
      done:
        ret void
      }";
    let project = Project::new(&[("fill.ll", module)]);
    let plugin = String::from_utf8(succeed(polly_jscop().arg("plugin-path")).stdout).unwrap();
    let line = "-disable-verify -passes=polly-jscop -S fill.ll -load-pass-plugin";
    let mut opt = project.command(Command::new("opt-22"), line);
    opt.env("POLLY_JSCOP_OPTIONS", r#"{"force":true,"choice":{"scheduler":"identity"}}"#);
    let output = opt.arg(plugin.trim()).output().unwrap();
    assert!(output.status.success());
    let [after, warning] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(warning.contains("LLVM's verifier refuses the new code"), "{warning}");
    assert!(after.contains("%n, 1\n  br label %loop\n") && !after.contains("jscop"), "{after}");
    assert_eq!(after.matches("define").count(), 1, "{after}");
}
