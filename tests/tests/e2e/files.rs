//! Small JSCoP files, and running a command on them.

use std::fs;

use jscop_tests::polly_jscop;
use serde_json::{Value, json};

/// Accesses are cells, with `=` before those that are written.
pub fn statement(instance: &str, bounds: &str, time: &str, cells: &[&str]) -> Value {
    let access = |cell: &&str| {
        let kind = if cell.starts_with('=') { "write" } else { "read" };
        let relation = format!("[n] -> {{ {instance} -> {} }}", cell.trim_start_matches('='));
        json!({ "kind": kind, "relation": relation, "must": true })
    };
    json!({
        "name": instance.split('[').next(),
        "domain": format!("[n] -> {{ {instance} : {bounds} }}"),
        "schedule": format!("[n] -> {{ {instance} -> {time} }}"),
        "accesses": cells.iter().map(access).collect::<Vec<_>>(),
    })
}

/// With the vectors `A` and `B`, the matrix `M`, and the scalars `sum` and `t`.
pub fn scop(statements: &[Value]) -> Value {
    json!({
        "version": 1,
        "context": "[n] -> { : -2147483648 <= n <= 2147483647 }",
        "arrays": [
            { "name": "A", "sizes": ["*"], "type": "double", "variable": "signal" },
            { "name": "B", "sizes": ["*"], "type": "double" },
            { "name": "M", "sizes": ["*", "n"], "type": "double" },
        ],
        "scalars": [
            { "name": "sum", "type": "double" },
            { "name": "t", "type": "double", "temporary": true },
        ],
        "statements": statements,
    })
}

/// `A[i + 1] = A[i] + B[i]`, on line 7 of `scan.c`.
pub fn scan() -> Value {
    let file = scop(&[statement("S[i]", "0 <= i < n", "[i]", &["A[i]", "B[i]", "=A[i + 1]"])]);
    with(with(file, "/statements/0/file", "scan.c"), "/statements/0/line", 7)
}

/// Sets the key, or appends to the array, that a JSON pointer names.
pub fn with(mut file: Value, pointer: &str, value: impl Into<Value>) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match file.pointer_mut(parent).unwrap() {
        Value::Array(items) => items.push(value.into()),
        object => object[key] = value.into(),
    }
    file
}

/// Replaces the flat maps by a tree over `instances`, with `child` under its root.
pub fn with_tree(mut file: Value, instances: &str, child: &str) -> Value {
    for statement in file["statements"].as_array_mut().unwrap() {
        statement.as_object_mut().unwrap().remove("schedule");
    }
    with(file, "/schedTree", format!("{{ domain: \"{{ {instances} }}\", child: {child} }}"))
}

pub struct Outcome {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
}

impl Outcome {
    #[track_caller]
    pub fn expect(self, status: i32, words: &str) -> Self {
        assert!(
            self.status == status && self.text.contains(words),
            "{}: {}",
            self.status,
            self.text
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::Deserializer::from_str(&self.text).into_iter().next().unwrap().unwrap()
    }
}

/// The files follow the arguments, as `0.jscop`, `1.jscop` and so on.
pub fn run(arguments: &[&str], files: &[&dyn ToString]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let mut command = polly_jscop();
    command.args(arguments).current_dir(&folder);
    for (index, file) in files.iter().enumerate() {
        fs::write(folder.path().join(format!("{index}.jscop")), file.to_string()).unwrap();
        command.arg(format!("{index}.jscop"));
    }
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Outcome { status: output.status.code().expect("no signal ends the command"), text }
}
