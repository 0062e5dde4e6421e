//! Who may use the service, and what it lets out.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::support::*;

const TOKEN: &str = "a-token-for-the-tests";

#[test]
fn an_address_other_than_loopback_needs_a_token() {
    let (status, message) =
        report(Site::new("").command().args(["serve", "--listen", "0.0.0.0:0"]));
    assert_eq!(status, 2);
    assert_contains(&message, TOKEN_VARIABLE);
}

#[test]
fn with_a_token_only_the_health_check_is_open() {
    let Server { client, site, .. } = &Server::with_token("", TOKEN);
    let status = |credentials: &str| {
        client.send("GET", "/metrics", &[("authorization", credentials)], "").status
    };
    assert_eq!(status(&format!("Bearer {TOKEN}")), 200);
    for wrong in ["Bearer ", TOKEN, &format!("Bearer {TOKEN}x"), &format!("Basic {TOKEN}")] {
        assert_eq!(status(wrong), 401, "{wrong}");
    }
    assert_eq!(client.optimize(sample("product"), "isl").headers["www-authenticate"], "Bearer");
    assert_eq!(client.get("/healthz").body["status"], "ok");

    let mut optimize = site.command();
    optimize.args(["optimize", "--server", &client.url]).arg(sample_path("product"));
    assert_contains(&report(&mut optimize).1, "the bearer token is missing or wrong");
    assert_eq!(report(optimize.env(TOKEN_VARIABLE, TOKEN)).0, 0);
}

#[test]
fn pages_of_other_origins_are_refused() {
    let Server { client, .. } = &Server::start("server.hosts = ['lab.test']");
    let body = validation("i, j").to_string();
    let status =
        |headers: &[(&str, &str)]| client.send("POST", "/v1/validate", headers, &body).status;
    assert_eq!(status(&[("origin", &client.url)]), 200);
    for origin in ["http://other.test", "null", "http://127.0.0.1:1"] {
        assert_eq!(status(&[("origin", origin)]), 403, "{origin}");
    }
    // After DNS rebinding, a page's origin is the host that it asks for.
    for (host, expected) in [
        ("rebound.test:80", 403),
        ("localhost.rebound.test", 403),
        ("127.0.0.1.rebound.test", 403),
        ("localhost:80", 200),
        ("[::1]:80", 200),
        ("lab.test", 200),
    ] {
        assert_eq!(
            status(&[("host", host), ("origin", &format!("http://{host}"))]),
            expected,
            "{host}"
        );
    }
}

#[test]
fn neither_the_log_nor_a_tool_sees_secrets() {
    let config = "schedulers.tells.command = ['sh', '-c', 'echo token=$POLLY_JSCOP_TOKEN. >&2']";
    let mut server = Server::with_token(config, TOKEN);
    let ask = |path: &str, body: Value| {
        let credentials = format!("Bearer {TOKEN}");
        server.client.send("POST", path, &[("authorization", &credentials)], &body.to_string()).body
    };
    let told = ask("/v1/optimize", json!({ "jscop": sample("product"), "scheduler": "tells" }));
    assert_eq!(told["stderr"], "token=.");
    ask(&format!("/v1/validate?token={TOKEN}"), validation("i, confidential +"));
    ask("/confidential", json!({}));

    assert!(server.daemon.end(Signal::TERM).success());
    let log = fs::read_to_string(server.site.path().join("log")).unwrap();
    assert!(!log.contains(TOKEN) && !log.contains("confidential") && !log.contains("S0"), "{log}");
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(entries.iter().any(|entry| entry["route"] == "/v1/validate" && entry["status"] == 422));
}

#[test]
fn the_list_of_schedulers_shows_no_command() {
    let server = Server::start("schedulers.mine = { command = ['cat'], description = 'Mine' }");
    let list = &server.client.get("/v1/schedulers").body["schedulers"];
    let last = list.as_array().unwrap().last().unwrap();
    assert_eq!(*last, json!({ "name": "mine", "kind": "command", "description": "Mine" }));
}
