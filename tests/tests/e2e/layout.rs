//! What each crate, and each layer within a crate, may know, as docs/architecture.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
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

/// Crates whose top modules are layers, each with its layers from the bottom up.
const LAYERED: [(&str, &str); 3] = [
    (
        "crates/schedule",
        "outcome tree profile cost kernel isl nests copies orders layout search threads script",
    ),
    (
        "crates/emit",
        "target ir guard memory statement premises verify threads loops choice link assemble recording",
    ),
    (
        "crates/detect",
        "ir types control early values branches domains idioms memory statements guards simplify \
     export driver dump",
    ),
];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The first names of a path, or of each path in a group such as `{a::b, c}`.
fn first_names(path: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    if !path.starts_with('{') {
        return vec![name(path)];
    }
    let (mut depth, mut names) = (0, Vec::new());
    for (position, letter) in path.char_indices() {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        let rest = path[position + 1..].trim_start();
        if depth == 0 {
            break;
        } else if depth == 1 && "{,".contains(letter) && !rest.starts_with('}') {
            names.push(name(rest));
        }
    }
    names
}

/// What a module that is `depth` below the crate's root names in that root.
fn names_in_root(source: &str, depth: usize) -> Vec<String> {
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let roots = ["crate::".into(), "super::".repeat(depth)];
    let paths = roots.iter().flat_map(|root: &String| code.split(root.as_str()).skip(1));
    paths.flat_map(first_names).map(String::from).collect()
}

/// Whatever in the crate goes against the order of its layers. If each layer names only those
/// below it, there is no circle. What the root itself defines or exports counts as above them all.
fn breaches(sources: &Path, layers: &[&str]) -> BTreeSet<String> {
    let (mut found, mut unseen) = (BTreeSet::new(), BTreeSet::from_iter(layers));
    for file in files_under(sources) {
        let module = file.strip_prefix(sources).unwrap().with_extension("");
        let module = module.to_str().unwrap().trim_end_matches("/mod");
        let top = module.split('/').next().unwrap();
        let Some(level) = layers.iter().position(|layer| *layer == top) else {
            found.extend((module != "lib").then(|| format!("{module} is in no layer")));
            continue;
        };
        unseen.remove(&layers[level]);
        let names = names_in_root(&fs::read_to_string(&file).unwrap(), module.split('/').count());
        let upward = names.iter().filter(|name| !layers[..=level].contains(&name.as_str()));
        found.extend(upward.map(|name| format!("{module} uses {name}")));
    }
    found.extend(unseen.iter().map(|layer| format!("{layer} does not exist")));
    found
}

#[test]
fn layers_import_only_downwards() {
    for (folder, layers) in LAYERED {
        let layers: Vec<_> = layers.split(' ').collect();
        let found = breaches(&repository().join(folder).join("src"), &layers);
        assert!(found.is_empty(), "in {folder}: {found:#?}");
    }
}

#[test]
fn each_way_to_reach_upwards_is_seen() {
    let folder = tempfile::TempDir::new().unwrap();
    fs::create_dir(folder.path().join("low")).unwrap();
    for (file, source) in [
        ("lib.rs", "pub use high::Exported;"),
        ("high.rs", "use crate::low::{self, plain};"),
        ("stray.rs", ""),
        ("low/mod.rs", "use super::high;"),
        ("low/plain.rs", "// crate::high\nuse super::group;\nuse crate::low::group;"),
        ("low/group.rs", "use crate::{\n    low::{a, b},\n    high::C,\n};"),
        ("low/inline.rs", "fn f() { super::super::high::g() }"),
        ("low/root.rs", "use crate::Exported;"),
    ] {
        fs::write(folder.path().join(file), source).unwrap();
    }
    let expected = [
        "gone does not exist",
        "low uses high",
        "low/group uses high",
        "low/inline uses high",
        "low/root uses Exported",
        "stray is in no layer",
    ];
    assert_eq!(Vec::from_iter(breaches(folder.path(), &["low", "high", "gone"])), expected);
}
