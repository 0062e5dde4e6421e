//! `lint` and `schema`, and the limits on what any command reads.

use std::fs;

use jscop_tests::repository;
use rstest::rstest;
use serde_json::{Value, json};

use crate::files::{run, scan, scop, statement, with, with_tree};

const DOMAIN: &str = "/statements/0/domain";

#[rstest]
#[case::wrong_type("/context", json!(7), "0.jscop: /context: value is not of type \"string\"")]
#[case::wrong_kind("/statements/0/accesses/0/kind", json!("load"), "/statements/0/accesses/0/kind")]
#[case::version("/version", json!(2), "this is format 2")]
#[case::undeclared("/statements/0/accesses/0/relation", json!("{ S[i] -> Z[i] }"), "not declared")]
#[case::arity("/statements/0/accesses/0/relation", json!("{ S[i] -> M[i] }"), "has 2 dimensions")]
#[case::unbounded(DOMAIN, json!("{ S[i] : i >= 0 }"), "infinitely many")]
#[case::rational(DOMAIN, json!("{ rat: S[i] : 0 <= i <= 1 }"), "only integers")]
#[case::missed("/statements/0/schedule", json!("{ S[i] -> [i] : i > 0 }"), "schedule misses")]
#[case::unordered("/statements/0/schedule", json!("{ S[i] -> [0] }"), "does not order them")]
#[case::twice("/statements/-", scan()["statements"][0].clone(), "two statements are named S")]
#[case::reduction("/statements/0/reduction", json!({ "operator": "add", "read": 0, "write": 2 }), "same cell")]
#[case::target("/target", json!({ "vectorBits": 0, "vectorRegisters": 16, "fma": true, "l1Bytes": 1, "l2Bytes": 1 }), "from 64 to 2048")]
#[case::statements("/statements", vec![statement("S[]", "", "[]", &[]); 10_001].into(), "limit of 10000")]
#[case::dimensions(DOMAIN, format!("{{ S[{}0] }}", "0, ".repeat(128)).into(), "limit of 128")]
#[case::brackets(DOMAIN, "(".repeat(1_000_000).into(), "limit of 100")]
#[case::tree("/schedTree", "{ child: ".repeat(1_000_000).into(), "limit of 128")]
fn a_bad_file(#[case] key: &str, #[case] value: Value, #[case] words: &str) {
    run(&["lint"], &[&with(scan(), key, value)]).expect(2, words);
}

#[test]
fn json_has_limits_too() {
    let nested = format!("{{ \"mine\": {}", "[".repeat(100_000));
    run(&["lint"], &[&nested]).expect(2, "limit of 128");
    run(&["lint", "/dev/zero"], &[]).expect(2, "limit of 64 MiB");
}

#[test]
fn recursion_just_within_the_limits_has_stack_enough() {
    let domain = format!("{{ S[i] : 0 <= i < 9 and {} true }}", "exists : ".repeat(24_000));
    run(&["lint"], &[&with(scan(), DOMAIN, domain)]).expect(0, "ok");
}

#[test]
fn each_file_is_reported() {
    let parallel = r#"{ mark: parallel, child: { schedule: "[{ S[i] -> [(i)] }]" } }"#;
    let (odd, racy) = (with(scan(), "/schedtree", ""), with_tree(scan(), "S[i]", parallel));
    let reports = run(&["lint", "--json"], &[&scop(&[]), &odd, &racy]).expect(1, "conflict").json();
    assert_eq!(reports[0], json!({ "file": "0.jscop", "status": 0, "warnings": [] }));
    assert_eq!(
        reports[1]["warnings"],
        json!(["/schedtree: this key is kept, but means nothing here"])
    );
}

#[test]
fn unknown_keys_survive_a_round_trip() {
    let places = ["/mine", "/arrays/0/mine", "/statements/0/mine", "/statements/0/accesses/0/mine"];
    let file = places.iter().fold(scan(), |file, place| with(file, place, json!([place])));
    let written = run(&["optimize", "--scheduler", "isl"], &[&file]).expect(0, "legal").json();
    for place in places {
        assert_eq!(written.pointer(place), Some(&json!([place])));
    }
}

#[test]
fn the_committed_schema_is_current() {
    let committed = fs::read_to_string(repository().join("schema/jscop.schema.json")).unwrap();
    let is_current = run(&["schema"], &[]).text == committed;
    assert!(is_current, "run `polly-jscop schema > schema/jscop.schema.json`");
    assert_eq!(run(&["schema", "Verdict"], &[]).json()["$ref"], "#/$defs/Verdict");
    run(&["schema", "Nothing"], &[]).expect(2, "ValidateRequest");
}
