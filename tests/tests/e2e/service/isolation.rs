//! A crash or a hang costs one request, and leaves no process behind.

use std::io::read_to_string;
use std::process::Command;

use jscop_tests::{polly_jscop, repository, succeed};
use rustix::process::Signal;
use serde_json::json;

use super::support::*;

/// Its second child leaves the process group.
const FORKS: &str = "command = ['sh', '-c', 'sleep 100 & setsid sleep 100 & wait']";
const RUNNING: &str = r#"jscop_jobs{pool="plain",state="running"} 1"#;

/// A server with one worker of each kind, and a tool whose two children have started.
fn with_forked_tool() -> (Server, std::net::TcpStream) {
    let server = Server::start(&format!("server.tool-workers = 1\n[schedulers.forks]\n{FORKS}"));
    let request = server.client.begin(sample("product"), "forks");
    wait_until("the tool has forked", || server.site.running("sleep").len() == 2);
    (server, request)
}

#[test]
fn a_worker_that_hangs_is_replaced() {
    let server = Server::start("[server]\nworkers = 1\nrequest-seconds = 1");
    let reply = server.client.optimize(hard(), "isl").body;
    assert_eq!((&reply["verdict"], &reply["scheduler"]), (&json!("unknown"), &json!("isl")));
    assert_contains(&reply["reason"], "time limit of 1 s");
    wait_until("the worker is gone", || server.workers().is_empty());
    server.assert_works();
}

#[test]
fn a_worker_that_outgrows_its_memory_is_replaced() {
    let server = Server::start("[server]\nworkers = 1\nworker-memory-mib = 16");
    let mut request = validation("i, j");
    request["candidate"]["ballast"] = vec![0; 1 << 20].into();
    assert_contains(&server.client.post("/v1/validate", &request).body["reason"], "out of memory");
    server.assert_works();
}

#[test]
fn a_killed_worker_costs_its_request_and_takes_its_tool_along() {
    let (server, request) = with_forked_tool();
    signal(server.workers()[0], Signal::KILL);
    let reply = read_to_string(request).unwrap();
    assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("retry-after: 1"), "{reply}");
    wait_until("only the server is left", || server.site.processes().len() == 1);
    server.assert_works();
}

#[test]
fn a_worker_that_dies_idle_costs_nothing() {
    let server = Server::start("server.cache-mib = 0");
    server.assert_works();
    let worker = server.workers()[0];
    signal(worker, Signal::KILL);
    let threads = || std::fs::read_dir(format!("/proc/{worker}/task")).unwrap().count();
    wait_until("the worker is dead", || server.workers().is_empty() && threads() == 1);
    server.assert_works();
}

#[test]
fn a_client_that_goes_away_frees_its_worker() {
    let (server, request) = with_forked_tool();
    drop(request);
    server.client.wait_for_metric(r#"jscop_workers_lost_total{cause="abandoned"} 1"#);
    wait_until("only the server is left", || server.site.processes().len() == 1);
}

#[test]
fn tools_that_hang_hold_up_no_other_request() {
    with_forked_tool().0.assert_works();
}

#[test]
fn the_children_of_a_tool_end_with_it() {
    let server = Server::start(&format!("[schedulers.forks]\n{FORKS}\ntimeout-seconds = 0.5"));
    let reply = server.client.optimize(sample("product"), "forks").body;
    assert_contains(&reply["reason"], "did not answer within 0.5 s");
    assert_eq!(server.site.running("sleep").len(), 0);
}

#[test]
fn a_full_queue_and_a_long_wait_say_when_to_come_back() {
    for (settings, status) in [("queue = 0", 429), ("queue-seconds = 0.1", 503)] {
        let server = Server::start(&format!("[server]\nworkers = 1\n{settings}"));
        let _busy = server.client.begin(hard(), "isl");
        server.client.wait_for_metric(RUNNING);
        let reply = server.client.post("/v1/validate", &validation("i, j"));
        assert_eq!((reply.status, reply.headers["retry-after"].to_str().unwrap()), (status, "1"));
        assert_eq!(server.client.post("/v1/validate", &json!({})).status, 400);
    }
}

#[test]
fn a_short_soak_gets_no_wrong_reply() {
    let mut soak = Command::new(python(&[]));
    soak.arg("-B").arg(repository().join("server/load/soak.py")).args(["--seconds", "4"]);
    succeed(soak.env("POLLY_JSCOP_BIN", polly_jscop().get_program()));
}
