//! Two replicas behind nginx, with the configuration that the manual gives.

use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use jscop_tests::repository;
use rustix::process::Signal;

use super::support::*;

const CLIENTS: usize = 8;
const REQUESTS: usize = 600;

fn nginx(site: &Site, replicas: [&Server; 2]) -> (Daemon, Client) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let manual = fs::read_to_string(repository().join("docs/service.md")).unwrap();
    let documented = manual.split_once("```nginx\n").unwrap().1.split_once("```").unwrap().0;
    let [first, second] = replicas.map(|replica| replica.client.url.trim_start_matches("http://"));
    let documented = documented
        .replace("127.0.0.1:7001", first)
        .replace("127.0.0.1:7002", second)
        .replace("127.0.0.1:7878", &address);
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let paths = paths.map(|name| format!("{name}_temp_path {name};\n")).concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}\n\
         http {{ access_log off;\n{paths}{documented}}}"
    );
    fs::write(site.path().join("nginx.conf"), config).unwrap();
    let start = |program| {
        let options = ["-c", "nginx.conf", "-e", "error.log", "-p"];
        Command::new(program).args(options).arg(site.path()).spawn()
    };
    let child = start("nginx").or_else(|_| start("/usr/sbin/nginx"));
    let daemon = Daemon(child.expect("this test needs nginx: run `apt-get install nginx-light`"));
    let client = Client { url: format!("http://{address}") };
    wait_until("nginx listens", || client.connect().is_ok());
    (daemon, client)
}

#[test]
fn no_request_fails_when_one_of_two_replicas_is_killed() {
    let (mut doomed, survivor, site) = (Server::start(""), Server::start(""), Site::new(""));
    let (_nginx, client) = nginx(&site, [&doomed, &survivor]);
    let sent = AtomicUsize::new(0);
    let load = || {
        while let number @ ..REQUESTS = sent.fetch_add(1, Ordering::Relaxed) {
            let (timestamp, verdict) = [("i, j", "legal"), ("j, i", "illegal")][number % 2];
            let reply =
                client.post("/v1/validate", &validation(&format!("{timestamp} + {number}")));
            assert_eq!((reply.status, reply.body["verdict"].as_str()), (200, Some(verdict)));
        }
    };
    thread::scope(|scope| {
        for _ in 0..CLIENTS {
            scope.spawn(load);
        }
        doomed.client.wait_for_metric(r#"route="/v1/validate",status="200""#);
        doomed.daemon.end(Signal::KILL);
        assert!(sent.load(Ordering::Relaxed) < REQUESTS, "the load ended before the kill");
    });
}
