//! Scripts through the API, and what it tells those who write them.

use serde_json::{Value, json};

use super::support::*;

#[test]
fn a_script_gets_a_verdict_and_a_mistake_gets_a_422() {
    let Server { client, site, .. } = &Server::start("");
    let ask = |script: &str| {
        client.post("/v1/optimize", &json!({ "jscop": sample("recurrence"), "script": script }))
    };
    let legal = "skew S0.0 S0.1; tile S0.0 8 8";
    let (_, local) = site.optimize(&sample_path("recurrence"), &["--script", legal]);
    assert_eq!(ask(legal).body["jscop"], local["jscop"]);
    let illegal = ask("tile S0.0 8 8");
    assert_eq!((illegal.status, &illegal.body["verdict"]), (200, &json!("illegal")));
    assert_eq!(illegal.body["step"]["text"], "tile S0.0 8 8");
    assert_eq!(ask("tile S0.5 8").status, 422);
    assert_contains(&ask("tile S0.5 8").body["detail"], "line 1 column 6");
    let both = json!({ "jscop": sample("recurrence"), "script": "", "scheduler": "isl" });
    assert_eq!(client.post("/v1/optimize", &both).status, 422);
    let remote = |script| {
        site.optimize(&sample_path("recurrence"), &["--script", script, "--server", &client.url]).0
    };
    assert_eq!([legal, "reverse S0.0", "revers S0.0"].map(remote), [0, 1, 2]);
}

#[test]
fn the_steps_of_a_loop_come_with_their_verdicts() {
    let Server { client, .. } = &Server::start("");
    let ask = |script: &str, name: &str| {
        let request = json!({ "jscop": sample("recurrence"), "script": script, "loop": name });
        client.post("/v1/steps", &request)
    };
    let verdict = |script, step: &str| {
        let steps = ask(script, "S0.1").body["steps"].take();
        let found = steps.as_array().unwrap().iter().find(|entry| entry["step"] == step);
        found.map(|entry| entry["verdict"].clone())
    };
    assert_eq!(verdict("", "interchange S0.1 S0.0").unwrap(), "illegal");
    assert_eq!(verdict("skew S0.0 S0.1", "interchange S0.1 S0.0").unwrap(), "legal");
    assert_eq!(verdict("", "distribute S0.1"), None);
    assert_contains(&ask("", "S0.2").body["detail"], "/loop: there is no loop");
    assert_eq!(ask("", "").status, 422);
}

#[test]
fn the_tree_names_loops_as_scripts_do() {
    let script = "skew S0.0 S0.1; split S0.1 4; parallel S0.1/2";
    let request = json!({ "jscop": sample("recurrence"), "script": script });
    let tree = Server::start("").client.post("/v1/tree", &request).body;
    let pieces = &tree["body"][0]["body"];
    assert_eq!([&tree["body"][0]["name"], &pieces[0]["name"]], ["S0.0", "S0.1/1"]);
    assert_eq!(pieces[1]["mark"], "parallel");
    assert_contains(&pieces[1]["counter"], " + ");
    assert_eq!(pieces[1]["body"][0], json!({ "kind": "statement", "name": "S0", "body": [] }));
}

#[test]
fn instances_come_with_their_order_tiles_and_dependences() {
    let request =
        json!({ "jscop": sample("recurrence"), "script": "tile S0.1 2; reverse S0.0", "size": 4 });
    let reply = Server::start("").client.post("/v1/instances", &request).body;
    let column = |pointer: &str| -> Value {
        let instances = reply["instances"].as_array().unwrap().iter();
        instances.map(|instance| instance.pointer(pointer).unwrap().clone()).collect()
    };
    assert_eq!(reply["parameters"], json!({ "n": 4 }));
    assert_eq!(column("/coordinates"), json!([[1, 1], [1, 2], [2, 1], [2, 2], [3, 1], [3, 2]]));
    assert_eq!(column("/before/rank"), json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(column("/after/rank"), json!([4, 5, 2, 3, 0, 1]));
    assert_eq!(column("/after/tile/0"), json!([0, 1, 0, 1, 0, 1]));
    let arrow = |source, sink| json!({ "source": source, "sink": sink, "kind": "RAW" });
    assert_eq!(reply["dependences"], (0..5).map(|at| arrow(at, at + 1)).collect::<Value>());
}
