//! The cache, the metrics, starting and stopping.

use std::fs;
use std::io::read_to_string;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::support::*;

#[test]
fn only_answers_that_cannot_change_are_cached() {
    let config =
        "[schedulers]\nplain.command = ['cat']\nkept = { command = ['cat'], cache = true }";
    let Server { client, .. } = &Server::start(config);
    let second_lookup = |scheduler: &str, options: Value| {
        let request =
            json!({ "jscop": sample("product"), "scheduler": scheduler, "options": options });
        let [first, second] = [(); 2].map(|()| client.post("/v1/optimize", &request));
        assert_eq!(first.headers["x-cache"], "miss");
        assert_eq!(first.body["jscop"], second.body["jscop"]);
        second.headers["x-cache"].clone()
    };
    assert_eq!(second_lookup("isl", json!({})), "hit");
    assert_eq!(second_lookup("isl", json!({ "isl": { "tileSizes": [8] } })), "hit");
    assert_eq!(second_lookup("isl", json!({ "budgets": { "check": 1 } })), "miss");
    assert_eq!(second_lookup("plain", json!({})), "miss");
    assert_eq!(second_lookup("kept", json!({})), "hit");
    for line in [
        r#"jscop_cache_lookups_total{result="hit"} 3"#,
        r#"jscop_requests_total{route="/v1/optimize",status="200"} 10"#,
        r#"jscop_verdicts_total{scheduler="isl",verdict="unknown"} 2"#,
    ] {
        client.wait_for_metric(line);
    }
}

#[test]
fn the_cache_stays_within_its_size() {
    let Server { client, .. } = &Server::start("server.cache-mib = 1");
    for number in 0..60 {
        let mut scop = sample("recurrence");
        scop["name"] = format!("{number:50000}").into();
        assert_eq!(client.optimize(scop, "identity").status, 200);
    }
    let metrics = client.get("/metrics").body;
    let size =
        metrics.as_str().unwrap().lines().find_map(|line| line.strip_prefix("jscop_cache_bytes "));
    assert!((1..=1 << 20).contains(&size.unwrap().parse::<u32>().unwrap()), "{size:?}");
}

#[test]
fn sigterm_lets_requests_finish_and_leaves_nothing() {
    let config =
        "schedulers.slow.command = ['sh', '-c', 'until [ -e go ]; do sleep 0.05; done; cat']";
    let mut server = Server::start(config);
    let request = server.client.begin(sample("product"), "slow");
    wait_until("the tool runs", || !server.site.running("sh -c until").is_empty());
    signal(server.daemon.0.id(), Signal::TERM);
    wait_until("the port is closed", || server.client.connect().is_err());
    fs::write(server.site.path().join("go"), "").unwrap();
    assert!(read_to_string(request).unwrap().contains(r#""verdict":"legal""#));
    assert!(server.daemon.0.wait().unwrap().success());
    assert_eq!(server.site.processes(), []);
}

#[test]
fn a_server_that_is_killed_takes_its_workers_and_tools_along() {
    let mut server =
        Server::start("schedulers.hangs = { command = ['sleep', '100'], timeout-seconds = 100 }");
    let _request = server.client.begin(sample("product"), "hangs");
    wait_until("the tool runs", || !server.site.running("sleep").is_empty());
    server.daemon.end(Signal::KILL);
    wait_until("nothing is left", || server.site.processes().is_empty());
}

#[test]
fn a_mistake_in_the_configuration_is_named_with_its_line() {
    for (config, cause) in [
        ("[server]\nworker = 2", "unknown field `worker`"),
        ("[server]\nworkers = 0", "nonzero"),
        ("[server]\nqueue-seconds = -1", "above 0"),
        ("\n[schedulers.isl]\ncommand = ['cat']", "built-in"),
    ] {
        let (status, message) =
            report(Site::new(config).command().args(["serve", "--listen", "127.0.0.1:0"]));
        assert_eq!(status, 2);
        assert_contains(&message, "config.toml: line 2: ");
        assert_contains(&message, cause);
    }
}
