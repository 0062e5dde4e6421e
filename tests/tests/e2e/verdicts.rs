//! `validate`: one case for each kind of edit, with the status and the words that it must give.

use rstest::rstest;
use serde_json::{Value, json};

use crate::files::{Outcome, run, scan, scop, statement, with, with_tree};

const SCHEDULE: &str = "/statements/0/schedule";
const READ: &str = "/statements/0/accesses/1/relation";
const WRITE: &str = "/statements/0/accesses/2/relation";

fn validate(original: &Value, candidate: &Value) -> Outcome {
    run(&["validate"], &[original, candidate])
}

#[rstest]
#[case::shifted(SCHEDULE, "[n] -> { S[k] -> [k - n] }", 0, "legal")]
#[case::strip_mined(SCHEDULE, "{ S[i] -> [floor(i/8), i mod 8] }", 0, "legal")]
#[case::unequal_lengths(SCHEDULE, "{ S[i] -> [0, i] : i < 4; S[i] -> [i] : i >= 4 }", 0, "legal")]
#[case::wider_context("/context", "[m, n] -> { : }", 0, "legal")]
#[case::reversed(SCHEDULE, "{ S[i] -> [-i] }", 1, "read before the write")]
#[case::ties(SCHEDULE, "{ S[i] -> [floor(i/2)] }", 1, "does not order")]
#[case::dropped(SCHEDULE, "{ S[i] -> [i] : i != 5 }", 1, "never runs\n  with n = 6")]
#[case::twice(SCHEDULE, "{ S[i] -> [i, t] : 0 <= t <= 1 }", 1, "more than once")]
#[case::only_for_large_n(SCHEDULE, "{ S[i] -> [i mod 1000000] }", 1, "n = 1000001")]
#[case::domain("/statements/0/domain", "[n] -> { S[i] : 0 < i < n }", 1, "another domain")]
#[case::context("/context", "[n] -> { : n < 100 }", 1, "narrower")]
#[case::other_cell(READ, "[n] -> { S[i] -> B[n - 1 - i] }", 1, "another value of `B`")]
#[case::past_the_end(READ, "{ S[i] -> B[i + 1] }", 1, "not certain to access")]
#[case::partial_write(WRITE, "{ S[i] -> A[i + 1] : i < 3 }", 1, "no longer makes")]
#[case::retyped("/arrays/0/type", "float", 1, "another type")]
#[case::syntax(SCHEDULE, "{ S[i] -> [i + ] }", 2, "1.jscop: /statements/0/schedule: this is not")]
#[case::text_after(SCHEDULE, "{ S[i] -> [i] } { S[i] -> [-i] }", 2, "text after the end")]
#[case::renamed_parameter(SCHEDULE, "[m] -> { S[i] -> [i + m] }", 2, "no parameter `m`")]
#[case::undeclared(READ, "{ S[i] -> Z[i] }", 2, "`Z` is not declared")]
fn an_edit(#[case] key: &str, #[case] text: &str, #[case] status: i32, #[case] words: &str) {
    validate(&scan(), &with(scan(), key, text)).expect(status, words);
}

#[rstest]
#[case::band(r#"{ schedule: "[{ S[i] -> [(i)] }]", coincident: [1] }"#, 0, "legal")]
#[case::foreign_mark(r#"{ mark: "SIMD", child: { schedule: "[{ S[i] -> [(i)] }]" } }"#, 0, "legal")]
#[case::parallel(
    r#"{ mark: "parallel", child: { schedule: "[{ S[i] -> [(i)] }]" } }"#,
    1,
    "conflict"
)]
#[case::vector(
    r#"{ mark: "vector 4", child: { schedule: "[{ S[i] -> [(i)] }]" } }"#,
    1,
    "conflict"
)]
#[case::filter(
    r#"{ filter: "{ S[i] : i < 9 }", child: { schedule: "[{ S[i] -> [(i)] }]" } }"#,
    1,
    "never runs"
)]
#[case::guard(r#"{ guard: "[n] -> { : n > 9 }" }"#, 2, "a `guard` node")]
#[case::context(r#"{ context: "[n] -> { [] : n > 9 }" }"#, 2, "a `context` node")]
#[case::extension(r#"{ extension: "{ [] -> S[0] }" }"#, 2, "`extension` node")]
#[case::number("{ schedule: 5 }", 2, "/schedTree")]
#[case::text_after(r#"{ schedule: "[{ S[i] -> [(i)] }] + 1" }"#, 2, "text after the end")]
fn a_tree(#[case] child: &str, #[case] status: i32, #[case] words: &str) {
    validate(&scan(), &with_tree(scan(), "S[i]", child)).expect(status, words);
}

#[test]
fn a_counterexample_is_small_and_speaks_of_the_source() {
    let reversed = with(scan(), SCHEDULE, "{ S[i] -> [-i] }");
    let expected = "\
illegal: `signal` is read before the write that the read depends on
  with n = 2
  RAW on signal[1]
  scan.c:7: S[0] ran at [0], and now runs at [0]
  scan.c:7: S[1] ran at [1], and now runs at [-1]
";
    assert_eq!(validate(&scan(), &reversed).text, expected);
    let shown = &run(&["validate", "--json"], &[&scan(), &reversed]).json()["counterexample"];
    assert_eq!(shown["cell"], json!({ "array": "A", "subscripts": [1], "variable": "signal" }));
    assert_eq!(shown["instances"][1]["newTime"], json!([-1]));
}

#[test]
fn when_limits_the_check() {
    let reversed = with(scan(), SCHEDULE, "{ S[i] -> [-i] }");
    validate(&scan(), &with(reversed, "/when", "[n] -> { : n <= 1 }")).expect(0, "legal");
}

#[rstest]
#[case("--dependences-budget", "dependence analysis")]
#[case("--check-budget", "checking")]
fn a_spent_budget_is_unknown_and_zero_is_none(#[case] option: &str, #[case] phase: &str) {
    let reversed = with(scan(), SCHEDULE, "{ S[i] -> [-i] }");
    let with_budget =
        |budget: u32| run(&["validate", option, &budget.to_string()], &[&scan(), &reversed]);
    with_budget(1).expect(3, &format!("unknown: {phase}: the budget of 1 isl operations ran out"));
    with_budget(0).expect(1, "illegal");
    // Wherever the work stops, the answer is never "legal" or "bad input".
    for budget in (0..60).map(|step| 7 + step * step * 3) {
        let Outcome { status, text } = with_budget(budget);
        assert!([1, 3].contains(&status), "{budget}: {text}");
    }
}

#[test]
fn an_edit_of_either_form_of_the_order_counts() {
    let written =
        run(&["optimize", "--scheduler", "isl"], &[&scan()]).expect(0, "schedTree").json();
    validate(&scan(), &written).expect(0, "legal");
    let maps = with(written.clone(), SCHEDULE, "{ S[i] -> [-i] }");
    validate(&scan(), &maps).expect(1, "read before");
    let tree = |time| {
        format!("domain: \"{{ S[i] }}\"\nchild:\n  schedule: \"[{{ S[i] -> [({time})] }}]\"")
    };
    validate(&scan(), &with(written, "/schedTree", tree("-i"))).expect(1, "read before");
    validate(&scan(), &with(maps, "/schedTree", tree("2i"))).expect(2, "nothing tells which");
}

fn summing(cell: &str, time: &str) -> Value {
    let update = statement("S[i]", "0 <= i < n", time, &[cell, "A[i]", &format!("={cell}")]);
    with(update, "/reduction", json!({ "operator": "fadd", "read": 0, "write": 2 }))
}

fn copy(instance: &str, bounds: &str, time: &str, cells: [&str; 2]) -> Value {
    with(statement(instance, bounds, time, &cells), "/copy", true)
}

fn buffer(file: Value, size: &str) -> Value {
    with(file, "/arrays/-", json!({ "name": "P", "sizes": [size], "type": "double" }))
}

#[test]
fn only_the_original_can_declare_a_reduction() {
    let (original, reversed) =
        (scop(&[summing("sum[]", "[i]")]), scop(&[summing("sum[]", "[-i]")]));
    validate(&original, &reversed).expect(0, "legal");
    validate(&with(original, "/statements/0/reduction", Value::Null), &reversed).expect(1, "`sum`");
}

#[rstest]
#[case::in_a_buffer("P[0]", 0, "legal")]
#[case::forked("P[i mod 2]", 1, "illegal")]
fn a_moved_reduction_may_be_reordered(
    #[case] cell: &str,
    #[case] status: i32,
    #[case] words: &str,
) {
    let candidate = scop(&[
        copy("In[k]", "n > 0 and 0 <= k < 2", "[0, k]", ["sum[]", "=P[k]"]),
        summing(cell, "[1, -i]"),
        copy("Out[]", "n > 0", "[2]", ["P[0]", "=sum[]"]),
    ]);
    validate(&scop(&[summing("sum[]", "[i]")]), &buffer(candidate, "2")).expect(status, words);
}

/// Two statements in one loop update `sum`, by way of `P`.
#[rstest]
#[case::reduce("reduce", "private P", Some("fadd"), 0, "legal")]
#[case::parallel("parallel", "private P", Some("fadd"), 1, "conflict on `P`")]
#[case::shared_buffer("reduce", "none", Some("fadd"), 1, "conflict on `P`")]
#[case::two_operators("reduce", "private P", Some("fmul"), 1, "conflict on `P`")]
#[case::strict("reduce", "private P", None, 1, "conflict on `P`")]
fn a_split_sum(
    #[case] mark: &str,
    #[case] scope: &str,
    #[case] second_operator: Option<&str>,
    #[case] status: i32,
    #[case] words: &str,
) {
    let updates = |cell: &str| {
        let second = statement("T[i]", "0 <= i < n", "[i, 1]", &[cell, &format!("={cell}")]);
        let declared = second_operator.map(|own| json!({ "operator": own, "read": 0, "write": 1 }));
        [summing(cell, "[i, 0]"), with(second, "/reduction", declared)]
    };
    let tree = format!(
        r#"{{ mark: {scope}, child: {{ sequence: [{{ filter: "{{ In[] }}" }},
            {{ filter: "{{ S[i]; T[i] }}", child: {{ mark: {mark}, child: {{
                schedule: "[{{ S[i] -> [(i)]; T[i] -> [(i)] }}]",
                child: {{ sequence: [{{ filter: "{{ S[i] }}" }}, {{ filter: "{{ T[i] }}" }}] }} }} }} }},
            {{ filter: "{{ Out[] }}" }}] }} }}"#
    );
    let copies = [
        copy("In[]", "n > 0", "[]", ["sum[]", "=P[0]"]),
        copy("Out[]", "n > 0", "[]", ["P[0]", "=sum[]"]),
    ];
    let candidate = buffer(scop(&[updates("P[0]"), copies].concat()), "1");
    let candidate = with_tree(candidate, "In[]; S[i]; T[i]; Out[]", &tree);
    validate(&scop(&updates("sum[]")), &candidate).expect(status, words);
}

#[test]
fn a_sum_is_not_split_in_the_programs_own_storage() {
    let original = scop(&[summing("sum[]", "[i]")]);
    let tree = r#"{ mark: reduce, child: { schedule: "[{ S[i] -> [(i)] }]" } }"#;
    validate(&original, &with_tree(original.clone(), "S[i]", tree)).expect(1, "conflict on `sum`");
}

/// Packs `B` anew for each row of `M[i][j] = B[j]`.
#[rstest]
#[case::private("private P", "j < n", "n", 0, "legal")]
#[case::shared_between_threads("none", "j < n", "n", 1, "conflict on `P`")]
#[case::past_the_source("private P", "j <= n", "n + 1", 1, "not certain to access")]
#[case::past_the_buffer("private P", "j < n", "n - 1", 1, "outside the bounds of `P`")]
#[case::too_few("private P", "j < n - 1", "n", 1, "another value of `B`")]
fn packing(
    #[case] mark: &str,
    #[case] copied: &str,
    #[case] size: &str,
    #[case] status: i32,
    #[case] words: &str,
) {
    let fill = |source| statement("S[i, j]", "0 <= i, j < n", "[i, j]", &[source, "=M[i, j]"]);
    let pack = copy("C[i, j]", &format!("0 <= i < n and 0 <= {copied}"), "[]", ["B[j]", "=P[j]"]);
    let part = |name| {
        format!(
            r#"{{ filter: "{{ {name}[i, j] }}", child: {{ schedule: "[{{ {name}[i, j] -> [(j)] }}]" }} }}"#
        )
    };
    let tree = format!(
        r#"{{ mark: parallel, child: {{ schedule: "[{{ S[i, j] -> [(i)]; C[i, j] -> [(i)] }}]",
              child: {{ mark: {mark}, child: {{ sequence: [{}, {}] }} }} }} }}"#,
        part("C"),
        part("S"),
    );
    let candidate = with_tree(buffer(scop(&[pack, fill("P[j]")]), size), "S[i, j]; C[i, j]", &tree);
    validate(&scop(&[fill("B[j]")]), &candidate).expect(status, words);
}

#[rstest]
#[case::written_first(&["=t[]", "t[]", "=A[i]"], 0, "legal")]
#[case::only_read(&["t[]", "=A[i]"], 1, "another value of `t`")]
#[case::live(&["=sum[]", "sum[]", "=A[i]"], 1, "cannot be private")]
fn privatization(#[case] cells: &[&str], #[case] status: i32, #[case] words: &str) {
    let original = scop(&[statement("S[i]", "0 <= i < n", "[i]", cells)]);
    let tree = r#"{ mark: parallel, child: { schedule: "[{ S[i] -> [(i)] }]", child: { mark: private t sum } } }"#;
    validate(&original, &with_tree(original.clone(), "S[i]", tree)).expect(status, words);
}

#[test]
fn a_moved_access_that_is_written_for_the_context_alone_still_gets_loops() {
    let bounded = "P[i] : n <= 2147483647";
    let fill = |cell: &str| statement("S[i]", "0 <= i < n", "[i]", &[&format!("={cell}"), cell]);
    let tree = r#"{ mark: private P, child: { schedule: "[{ S[i] -> [(i)] }]" } }"#;
    let file = with(buffer(scop(&[fill(bounded)]), "n"), "/arrays/3/temporary", true);
    run(&["show"], &[&with_tree(file, "S[i]", tree)]).expect(0, "P[c0] <- P[c0]");
}

/// `S` keeps the instances that meet `kept`, and its part `T` runs those that meet `taken` at `time`.
#[rstest]
#[case::halves("i < 4", "i >= 4", "i", 0, "legal")]
#[case::interleaved("i mod 2 = 0", "i mod 2 = 1", "i", 0, "legal")]
#[case::too_early("i < 4", "i >= 4", "i - n", 1, "read before the write")]
#[case::gap("i < 4", "i > 4", "i", 1, "in none of its parts")]
#[case::overlap("i <= 4", "i >= 4", "i", 1, "in two of its parts")]
#[case::stranger("i < 4", "i >= 4 or i = -1", "i", 1, "instances that S does not have")]
fn a_statement_in_parts(
    #[case] kept: &str,
    #[case] taken: &str,
    #[case] time: &str,
    #[case] status: i32,
    #[case] words: &str,
) {
    let whole = scan()["statements"][0].to_string();
    let mut part: Value = serde_json::from_str(&whole.replace("S[", "T[")).unwrap();
    part["name"] = "T".into();
    part["partOf"] = "S".into();
    part["domain"] = format!("[n] -> {{ T[i] : 0 <= i < n and {taken} }}").into();
    part["schedule"] = format!("[n] -> {{ T[i] -> [{time}] }}").into();
    let domain = format!("[n] -> {{ S[i] : 0 <= i < n and {kept} }}");
    let mut candidate = with(scan(), "/statements/0/domain", domain.as_str());
    candidate["statements"].as_array_mut().unwrap().push(part);
    validate(&scan(), &candidate).expect(status, words);
}
