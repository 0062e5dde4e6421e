//! Scripts: what each step does, who is blamed, and the bits that the new loops compute.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use jscop_tests::{Driver, Level, polly_jscop, repository};
use rstest::rstest;
use serde_json::{Value, json};

use crate::files::{Outcome, run, scan, scop, statement};

static DRIVER: LazyLock<Driver> =
    LazyLock::new(|| Driver::build(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("scripts")));

fn sample(name: &str) -> String {
    fs::read_to_string(repository().join(format!("examples/schedulers/samples/{name}.jscop")))
        .unwrap()
}

fn apply(script: &str, file: &dyn ToString) -> Outcome {
    run(&["optimize", "--script", script], &[file])
}

/// The flat timestamp of each statement after a legal script.
fn timestamps(script: &str, file: &dyn ToString) -> String {
    let result = apply(script, file).expect(0, "legal").json();
    let time = |statement: &Value| {
        let map = statement["schedule"].as_str().unwrap();
        map.rsplit_once("-> ").unwrap().1.trim_end_matches(" }").to_owned()
    };
    result["statements"].as_array().unwrap().iter().map(time).collect::<Vec<_>>().join(" ")
}

#[rstest]
#[case("product", "", "[i, j, 0, 0] [i, j, 1, k]")]
#[case("product", "interchange S0.0 S1.1", "[j, i, 0, 0] [j, i, 1, k]")]
#[case("product", "interchange S1.2 S1.1", "[i, 0, j, 0] [i, 1, k, j]")]
#[case("product", "reverse S1.1  # both statements\n", "[i, -j, 0, 0] [i, -j, 1, k]")]
#[case("product", "distribute S0.0", "[0, i, j, 0] [1, i, j, k]")]
#[case("product", "distribute S0.1 S1", "[i, 0, j, 0] [i, 1, j, k]")]
#[case("product", "distribute S0.0\nfuse S1.1 S0.1", "[i, j, 0, 0] [i, j, 1, k]")]
#[case("product", "shift S1.0 2*n+1", "[i, j, 0, 0] [1 + 2n + i, j, 1, k]")]
#[case("recurrence", "skew S0.0 S0.1 2; interchange S0.0 S0.1", "[2i + j, i]")]
#[case::repaired_later("stencil", "fuse S0.1 S1.1; shift S1.1 1", "[t, i, 0] [t, 1 + i, 1]")]
fn steps_give_the_timestamps(#[case] name: &str, #[case] script: &str, #[case] expected: &str) {
    assert_eq!(timestamps(script, &sample(name)), expected);
}

#[rstest]
#[case("interchange S1.1 S1.2; tile S1.0 32 16; parallel S1.0", "c3 = 16 * c1")]
#[case("parallel S1.0; tile S1.0 32", "floord(n - 1, 32); c0++) {  // S0.0, parallel")]
#[case("split S1.0 n/2; reverse S1.0/2", "S0(-c0, c1)")]
#[case("vectorize S1.1; interchange S1.0 S1.1", "S0.0, vector 4")]
#[case("unroll S1.2 3", "S1.2, unroll 3")]
#[case("unroll-and-jam S1.0 2", "S0(2 * c0 + 1, c1)")]
#[case("pack S1.0 A", "A_packed[c1] <- A[c0][c1]")]
#[case(
    "tile S1.0 64 64 32; vectorize S1.4 8; pack S1.2 B",
    "B_packed[c4 - 8 * c1][c5 - 32 * c2][lane]"
)]
#[case("tile S1.0 32 32; auto", ", vector")]
#[case("interchange S1.0 S1.1; auto", "_packed")]
fn steps_give_the_loops(#[case] script: &str, #[case] expected: &str) {
    let result = apply(script, &sample("product")).expect(0, "legal").json();
    run(&["show"], &[&result]).expect(0, expected);
}

#[test]
fn auto_alone_is_the_built_in_optimizer() {
    let file = sample("product");
    assert_eq!(apply("auto", &file).json(), run(&["optimize"], &[&file]).json());
    let threaded = |words: &[&str]| run(&[&["optimize", "--parallel"], words].concat(), &[&file]);
    assert_eq!(threaded(&["--script", "auto"]).json(), threaded(&[]).json());
    threaded(&["--script", "tile S1.0 64 64; auto"]).expect(0, r#"mark: \"parallel"#);
}

#[rstest]
#[case("recurrence", "unroll S0.1 2; interchange S0.0 S0.1; tile S0.0 4", 2, "RAW on A[1][2]")]
#[case("recurrence", "reverse S0.0; reverse S0.0; parallel S0.1", 3, "conflict on `A`")]
#[case("recurrence", "reverse S0.1; auto", 1, "RAW")]
#[case("recurrence", "unroll-and-jam S0.0 2", 1, "RAW")]
#[case("stencil", "distribute S0.0", 1, "ran at")]
#[case("stencil", "pack S0.0 B", 1, "`B`")]
#[case("scalar", "privatize S1.0 sum", 1, "`sum`")]
fn an_illegal_script_names_its_step(
    #[case] name: &str,
    #[case] script: &str,
    #[case] number: usize,
    #[case] evidence: &str,
) {
    let (file, step) = (sample(name), script.split("; ").nth(number - 1).unwrap());
    apply(script, &file)
        .expect(1, &format!("step {number}, `{step}`: illegal"))
        .expect(1, evidence);
    let reply = run(&["optimize", "--json", "--script", script], &[&file]).json();
    assert_eq!(reply["step"], json!({ "number": number, "text": step }));
    assert_eq!(reply.get("jscop"), None);
}

#[rstest]
#[case("tile S1.0 8;\n  tyle S1.0 8", "line 2 column 3: there is no step `tyle`", "tyle")]
#[case("reverse S7.0", "there are S0, S1", "S7.0")]
#[case("reverse S0.2", "the innermost loop of S0 is `S0.1`", "S0.2")]
#[case("reverse S0", "is not a loop", "S0")]
#[case("reverse S0.0/2", "the last piece is `S0.0/1`", "S0.0/2")]
#[case("reverse S0.0 twice", "one word too many", "twice")]
#[case("tile S0.0 8 0", "is not a tile size", "0")]
#[case("tile S0.1 8 8 9", "more sizes than nested loops", "9")]
#[case("tile S0.0", "write `tile LOOP SIZE...`", "tile S0.0")]
#[case("shift S0.0 n*n", "affine in the parameters (n)", "n*n")]
#[case("interchange S0.1 S1.1", "inside the other", "S1.1")]
#[case("fuse S0.1 S1.2", "the same depth", "S1.2")]
#[case("pack S1.0 D", "there are A, B, C", "D")]
#[case("pack S1.2 C", "also writes", "C")]
#[case("vectorize S0.0; vectorize S0.1; reverse S0.0", "inside another", "vectorize S0.1")]
#[case("parallel S0.0; unroll S0.0 2", "is marked `parallel`", "unroll S0.0 2")]
fn a_mistake_is_pointed_at(#[case] script: &str, #[case] cause: &str, #[case] word: &str) {
    let text = apply(script, &sample("product")).expect(2, cause).text;
    let [.., step, marks] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
    assert_eq!(&step[marks.find('^').unwrap()..marks.len()], word, "{text}");
}

#[test]
fn a_scalar_is_private_to_each_lane() {
    let file = scop(&[
        statement("S[i]", "0 <= i < n", "[i, 0]", &["A[i]", "=t[]"]),
        statement("T[i]", "0 <= i < n", "[i, 1]", &["t[]", "=B[i]"]),
    ]);
    apply("vectorize S.0 8", &file).expect(1, "conflict on `t`");
    let result = apply("vectorize S.0 8; privatize S.0 t", &file).expect(0, "legal").json();
    run(&["show"], &[&result]).expect(0, "<- t_private[lane + 4]");
}

#[test]
fn marks_are_checked_though_a_stock_file_cannot_hold_them() {
    let mut stock = scan();
    stock.as_object_mut().unwrap().remove("version");
    apply("parallel S.0", &stock).expect(1, "conflict");
    apply("unroll S.0 2", &stock).expect(0, "hold no marks");
    apply("pack S.0 B", &stock).expect(2, "cannot change their storage");
}

#[rstest]
#[case::packed_product(
    "flat_int",
    "tile S0.0 24 48 32; unroll-and-jam S0.3 4; vectorize S0.4 8; pack S0.2 b; pack S0.2 a"
)]
#[case::uneven_pack("flat_int", "tile S0.1 20 7; vectorize S0.3 8; pack S0.2 b; unroll S0.4 2")]
#[case::pieces("flat_int", "split S0.1 n/3; reverse S0.1/1; tile S0.0 16 8; auto")]
#[case::private_row("temporary_row", "privatize S0.0 row; reverse S0.0; vectorize S1.1")]
#[case::private_rows(
    "temporary_row",
    "unroll-and-jam S0.0 4; privatize S0.0 row; distribute S0.1; vectorize S1.2"
)]
#[case::time_tiles(
    "time_stencil",
    "shift S1.1 1; fuse S0.1 S1.1; skew S0.0 S0.1 2; tile S0.0 4 8; vectorize S0.4"
)]
fn the_new_loops_compute_the_same_bits(#[case] kernel: &str, #[case] script: &str) {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("schedulers.toml");
    let answer = format!("1s|{{|{{\"script\": \"{script}\",|");
    fs::write(&config, format!("schedulers.scripted.command = ['sed', '{answer}']")).unwrap();
    let compiler = || {
        let mut command = polly_jscop();
        command.args(["cc", "--force", "--trace", "--strict", "--scheduler", "scripted"]);
        command.arg("--config").arg(&config);
        command
    };
    let name: String = script.chars().filter(char::is_ascii_alphanumeric).collect();
    let source = repository().join(format!("tests/kernels/{kernel}.c"));
    let transcript = DRIVER.link(&name, &source, Level::Sse2, compiler).run();
    assert_eq!([transcript.wrong_results(), transcript.wrong_versions()].concat(), [""; 0]);
}

#[rstest::rstest]
fn line_ends_and_a_byte_order_mark_do_not_matter(
    #[values("\n", "\r\n", "\r", "\u{2028}")] end: &str,
    #[values("", "\u{feff}")] start: &str,
) {
    use crate::files::{run, scan};
    let script =
        |last: &str| format!("{start}# a comment{end}unroll S.0 2 # more{end} {last}{end}");
    run(&["optimize", "--script", &script("")], &[&scan()]).expect(0, r#"mark: \"unroll 2"#);
    run(&["optimize", "--script", &script("tlie")], &[&scan()]).expect(2, "line 3 column 2");
}
