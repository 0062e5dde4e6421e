//! Tools that speak OpenScop.

use jscop_tests::{repository, succeed};
use serde_json::json;

use super::support::*;

fn site(command: &[&str]) -> Site {
    Site::new(&format!("schedulers.tool = {{ command = {command:?}, format = 'openscop' }}"))
}

fn tiler() -> Site {
    site(&[&python(&[]), repository().join("tests/service/openscop_tiler.py").to_str().unwrap()])
}

fn loops(site: &Site, sample: &str, scheduler: &str) -> String {
    let mut optimize = site.command();
    succeed(optimize.arg("optimize").arg(sample_path(sample)).args([
        "-o",
        "out",
        "--scheduler",
        scheduler,
    ]));
    String::from_utf8(succeed(site.command().args(["show", "out"])).stdout).unwrap()
}

#[test]
fn a_tool_that_changes_nothing_gives_the_original_loops() {
    let site = site(&["cat"]);
    for sample in ["product", "recurrence", "stencil", "triangle", "scalar", "strided"] {
        assert_eq!(loops(&site, sample, "tool"), loops(&site, sample, "identity"), "{sample}");
    }
}

#[test]
fn tile_iterators_in_the_domain_become_loops() {
    let code = loops(&tiler(), "product", "tool");
    assert!(code.contains("8 * c0") && code.contains("8 * c1 + 7"), "{code}");
}

#[test]
fn an_illegal_tiling_is_caught() {
    let (status, reply) = tiler().optimize(&sample_path("recurrence"), &["--scheduler", "tool"]);
    assert_eq!((status, &reply["counterexample"]["rule"]), (1, &json!("values")));
}

#[test]
fn the_question_holds_the_domain_the_accesses_and_the_dependences() {
    let input = site(&["cat"]);
    let text = succeed(input.command().args(["schedulers", "input", "tool", "scalar"])).stdout;
    let text = String::from_utf8(text).unwrap();
    for part in [
        // 0 <= i < n
        "DOMAIN\n2 4 1 0 0 1\n1 1 0 0\n1 -1 1 -1\n",
        // x[i], of array 1
        "READ\n2 6 2 1 0 1\n0 -1 0 0 0 1\n0 0 -1 1 0 0\n",
        "<arrays>\n2\n1 x\n2 sum\n</arrays>",
        // From access 2 of statement 1 to its access 0, in the first loop.
        "RAW\n1\n1\n1\n2\n0\n1 1 1 1 0 0 0 0\nUNDEFINED\n",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

#[test]
fn an_answer_that_does_not_fit_the_question_is_refused_with_its_place() {
    for (edit, cause) in [
        ("/SCATTERING/,$d", "the text ends before a relation"),
        ("s/^DOMAIN/DOMINION/", "line 21: expected a type of relation"),
        ("/^# Statements/{n;s/1/0/}", "there are 0, and 1 were sent"),
        ("s/^2 7 2 2 0 1/2 7 3 1 0 1/", "statement 1: its domain and its scattering"),
    ] {
        let site = site(&["sed", edit]);
        let (status, reply) = site.optimize(&sample_path("recurrence"), &["--scheduler", "tool"]);
        assert_contains(&reply["reason"], cause);
        assert_eq!(status, 3);
    }
}
