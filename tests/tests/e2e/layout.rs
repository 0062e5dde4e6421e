//! What each crate may know, as docs/architecture.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use jscop_tests::{repository, succeed};
use serde_json::Value;

const LLVM: &str = "llvm plugin-shim inkwell";

/// Each crate, with those that it must not reach by any chain of dependencies.
const UNKNOWN: [(&str, &[&str]); 18] = [
    ("schema", &[LLVM, "isl-sys"]),
    ("isl-sys", &[LLVM, "schema"]),
    ("isl", &[LLVM, "schema"]),
    ("expr", &[LLVM, "schema"]),
    ("model", &[LLVM, "check schedule external"]),
    ("check", &[LLVM, "schedule external loops"]),
    ("schedule", &[LLVM, "check external"]),
    ("loops", &[LLVM, "schedule external"]),
    ("external", &[LLVM, "check schedule"]),
    ("ops", &[LLVM, "server"]),
    ("plugin-shim", &["isl-sys schema"]),
    ("llvm", &["isl-sys schema"]),
    ("detect", &["schedule external check"]),
    ("emit", &["schedule external"]),
    ("plugin", &["server bench"]),
    ("bench", &[LLVM, "isl-sys schema"]),
    ("server", &[LLVM]),
    ("polly-jscop", &[LLVM]),
];

fn packages() -> Vec<Value> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata: Value =
        serde_json::from_slice(&succeed(cargo.current_dir(repository())).stdout).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

/// Without the prefix `jscop-`.
fn name(entry: &Value) -> String {
    entry["name"].as_str().unwrap().trim_start_matches("jscop-").into()
}

/// The normal dependencies of each crate of the workspace.
fn graph() -> BTreeMap<String, Vec<String>> {
    let edges = |package: &Value| {
        let all = package["dependencies"].as_array().unwrap().iter();
        (name(package), all.filter(|edge| edge["kind"].is_null()).map(name).collect())
    };
    packages().iter().map(edges).collect()
}

#[test]
fn no_crate_reaches_what_it_must_not_know() {
    let graph = graph();
    for (name, unknown) in UNKNOWN {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![name]);
        while let Some(next) = pending.pop() {
            let direct = graph.get(next).into_iter().flatten().map(String::as_str);
            pending.extend(direct.filter(|other| reached.insert(*other)));
        }
        for other in unknown.iter().flat_map(|names| names.split(' ')) {
            assert!(!reached.contains(other), "{name} must not depend on {other}");
        }
    }
    let ruled = UNKNOWN.iter().map(|(name, _)| *name).chain(["tests"]);
    let all = graph.keys().map(String::as_str);
    assert_eq!(all.collect::<BTreeSet<_>>(), ruled.collect(), "each crate needs a rule");
}

#[test]
fn only_the_shared_operations_call_schedulers_and_the_checker() {
    let graph = graph();
    let users = |used: &str| -> Vec<_> {
        let direct = graph.iter().filter(|(_, edges)| edges.iter().any(|edge| edge == used));
        direct.map(|(name, _)| name.as_str()).collect()
    };
    assert_eq!(users("schedule"), ["ops"]);
    assert_eq!(users("check"), ["loops", "ops"]);
    assert_eq!(users("isl-sys"), ["isl"]);
}

#[test]
fn only_the_bindings_may_be_unsafe() {
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    assert!(read(&repository().join("Cargo.toml")).contains("unsafe_code = \"forbid\""));
    let is_exempt = |package: &&Value| {
        let manifest = read(Path::new(package["manifest_path"].as_str().unwrap()));
        !manifest.contains("[lints]\nworkspace = true")
    };
    let exempt: BTreeSet<_> = packages().iter().filter(is_exempt).map(name).collect();
    assert_eq!(Vec::from_iter(exempt), ["isl", "llvm"]);
}
