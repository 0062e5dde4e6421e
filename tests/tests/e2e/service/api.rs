//! What each endpoint answers.

use std::fs;
use std::process::Command;

use jscop_tests::{repository, succeed};
use serde_json::{Value, json};

use super::support::*;

#[test]
fn a_verdict_is_a_200_whichever_it_is() {
    let Server { client, .. } = &Server::start("");
    let legal = client.post("/v1/validate", &validation("i, i + j"));
    assert_eq!((legal.status, &legal.body["verdict"]), (200, &json!("legal")));
    assert!(legal.body["milliseconds"]["check"].as_f64() > Some(0.0));
    let illegal = client.post("/v1/validate", &validation("j, i"));
    assert_eq!((illegal.status, &illegal.body["verdict"]), (200, &json!("illegal")));
    assert_eq!(illegal.body["counterexample"]["cell"]["array"], "A");
}

#[test]
fn a_bad_candidate_does_not_spoil_its_batch() {
    let Server { client, .. } = &Server::start("");
    let candidates = ["i, j", "i, (", "j, i"].map(recurrence_at);
    let request = json!({ "original": sample("recurrence"), "candidates": candidates });
    let results = &client.post("/v1/validate/batch", &request).body["results"];
    assert_eq!(results[0]["verdict"], "legal");
    assert_contains(&results[1]["error"], "/statements/0/schedule");
    assert_eq!(results[2]["verdict"], "illegal");
}

#[test]
fn the_service_gives_the_schedule_that_the_command_does() {
    let Server { client, site, .. } = &Server::start("");
    for name in ["tuned", "isl", "identity"] {
        let (status, local) = site.optimize(&sample_path("product"), &["--scheduler", name]);
        let options = ["--scheduler", name, "--server", &client.url];
        let (_, remote) = site.optimize(&sample_path("product"), &options);
        assert_eq!((status, &remote["scheduler"]), (0, &json!(name)));
        assert_eq!(local["jscop"], remote["jscop"]);
        assert_eq!(local["notes"], remote["notes"]);
        let request = json!({ "original": sample("product"), "candidate": remote["jscop"] });
        assert_eq!(client.post("/v1/validate", &request).body["verdict"], "legal");
    }
}

#[test]
fn dependences_and_loops_are_what_the_commands_print() {
    let Server { client, site, .. } = &Server::start("");
    for (path, command) in [("/v1/dependences", "deps"), ("/v1/loops", "show")] {
        let (status, printed) =
            report(site.command().args([command, "--json"]).arg(sample_path("triangle")));
        assert_eq!(
            (status, client.post(path, &json!({ "jscop": sample("triangle") })).body),
            (0, printed)
        );
    }
}

#[test]
fn the_options_of_isl_shape_the_loops() {
    let Server { client, .. } = &Server::start("");
    let loops = |name, options: Value| {
        let request =
            json!({ "jscop": sample(name), "scheduler": "isl", "options": { "isl": options } });
        let jscop = &client.post("/v1/optimize", &request).body["jscop"];
        let code = &client.post("/v1/loops", &json!({ "jscop": jscop })).body["code"];
        code.as_str().unwrap_or_else(|| panic!("{options} gave no loops")).to_owned()
    };
    let nests = |fusion| {
        let code = loops("product", json!({ "fusion": fusion }));
        code.lines().filter(|line| line.starts_with("for")).count()
    };
    assert_eq!((nests("max"), nests("min")), (1, 2));
    let tiled = loops("recurrence", json!({ "tileSizes": [48, 20] }));
    assert!(tiled.contains("48 * c0") && tiled.contains("20 * c1"), "{tiled}");
    for options in [json!({ "feautrier": true }), json!({ "maxCoefficient": 1 })] {
        assert_ne!(loops("stencil", options), loops("stencil", json!({})));
    }
}

#[test]
fn each_malformed_request_gets_its_cause() {
    let Server { client, .. } = &Server::start("");
    let with =
        |key: &str, value: Value| json!({ "jscop": sample("product"), key: value }).to_string();
    let mut narrow = recurrence_at("i, j");
    narrow["target"] =
        json!({ "vectorBits": 1, "vectorRegisters": 16, "fma": true, "l1Bytes": 1, "l2Bytes": 1 });
    let deep = format!("{}{}", "[".repeat(40), "]".repeat(40));
    let brackets = format!("{}i{}", "(".repeat(20_000), ")".repeat(20_000));
    for (path, body, status, cause) in [
        ("optimize", String::new(), 400, "not JSON"),
        ("optimize", "{\"jscop\":\n}".into(), 400, "line 2"),
        ("optimize", "[]".into(), 400, "object"),
        ("optimize", "{}".into(), 400, "jscop"),
        ("optimize", deep, 400, "nests deeper"),
        ("optimize", "[".repeat(200_000), 400, "recursion"),
        ("optimize", with("options", json!({ "force": 1 })), 400, "/options/force"),
        ("loops", with("jscop", narrow), 400, "/jscop/target/vectorBits"),
        ("optimize", with("command", json!(["true"])), 400, "command"),
        ("optimize", with("scheduler", json!({ "command": ["true"] })), 400, "/scheduler"),
        ("optimize", with("scheduler", json!([])), 400, "/scheduler"),
        ("optimize", with("scheduler", json!("/bin/true")), 422, "there are tuned, isl, identity"),
        ("optimize", with("jscop", recurrence_at("i, (")), 422, "/jscop/statements/0/schedule"),
        ("loops", with("jscop", recurrence_at(&brackets)), 422, "nest deeper"),
        ("validate", validation("i, j +").to_string(), 422, "/candidate/statements/0/schedule"),
        ("nothing", "{}".into(), 404, "no such path"),
        ("schedulers", "{}".into(), 405, "Allow"),
    ] {
        let reply = client.send("POST", &format!("/v1/{path}"), &[], &body);
        assert_contains(&reply.body["detail"], cause);
        assert_eq!((reply.status, &reply.body["status"]), (status, &json!(status)), "{cause}");
        assert_eq!(reply.headers["content-type"], "application/problem+json");
    }
}

#[test]
fn a_body_over_the_limit_is_refused_unread() {
    let Server { client, .. } = &Server::start("server.body-mib = 1");
    let body = " ".repeat((1 << 20) + 1);
    let reply = client.send("POST", "/v1/optimize", &[("expect", "100-continue")], &body);
    assert_eq!(reply.status, 413);
    assert_contains(&reply.body["detail"], "1 MiB");
}

#[test]
fn a_request_can_lower_the_budgets_and_cannot_raise_them() {
    let reason = |config, asked: u64| {
        let options = json!({ "budgets": { "check": asked } });
        let request = json!({ "jscop": sample("product"), "scheduler": "isl", "options": options });
        let reply = Server::start(config).client.post("/v1/optimize", &request).body;
        assert_eq!((&reply["verdict"], reply.get("jscop")), (&json!("unknown"), None));
        reply["reason"].clone()
    };
    assert_contains(&reason("", 70), "70 isl operations");
    assert_contains(&reason("server.budgets.check = 50", 0), "50 isl operations");
    assert_contains(&reason("server.budgets.check = 50", 1 << 40), "50 isl operations");
}

#[test]
fn openapi_yaml_is_what_the_code_generates() {
    let served = Server::start("").client.get("/openapi.yaml").body;
    assert!(
        served == fs::read_to_string(repository().join("openapi.yaml")).unwrap(),
        "run `polly-jscop serve --print-openapi > openapi.yaml`"
    );
}

#[test]
fn schemathesis_finds_nothing() {
    let Server { client, site, .. } = &Server::start("");
    let mut command = Command::new(python(&["schemathesis"]));
    command.current_dir(site.path()).args(["-m", "schemathesis.cli", "--config-file"]);
    command.arg(repository().join("server/schemathesis.toml"));
    command.arg("run").arg(repository().join("openapi.yaml")).args(["--url", &client.url]);
    succeed(command.args([
        "--checks",
        "all",
        "--max-examples",
        "20",
        "--generation-deterministic",
    ]));
}
