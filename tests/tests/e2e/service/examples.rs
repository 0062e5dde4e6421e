//! The schedulers under `examples/schedulers`.

use std::process::{Command, Stdio};

use jscop_tests::repository;
use serde_json::Value;

use super::support::*;

fn script(name: &str) -> String {
    repository().join("examples/schedulers").join(name).to_str().unwrap().to_owned()
}

/// The exit status of `schedulers test`, and its trials.
fn test(entry: &str) -> (i32, Value) {
    let site = Site::new(&format!("[schedulers.tool]\n{entry}"));
    report(site.command().args(["schedulers", "test", "tool", "--json"]))
}

#[test]
fn the_islpy_command_schedules_every_sample() {
    let (status, trials) =
        test(&format!("command = {:?}", [python(&["islpy"]), script("islpy_scheduler.py")]));
    assert_eq!(status, 0, "{trials:#}");
    assert_contains(&trials[0]["notes"][0], "islpy");
}

#[test]
fn the_islpy_service_schedules_every_sample_and_reports_its_errors() {
    let mut command = Command::new(python(&["islpy"]));
    command.args(["-B", &script("islpy_service.py"), "0"]).stderr(Stdio::null());
    let (_service, url) = Daemon::listening(&mut command);
    let (status, trials) = test(&format!("url = '{url}'"));
    assert_eq!(status, 0, "{trials:#}");

    let (status, trials) = test(&format!("url = '{url}'\ndependences = 'none'"));
    assert_eq!(status, 3);
    assert_contains(&trials[0]["reason"], "HTTP status 500");
    assert_contains(&trials[0]["stderr"], "KeyError: 'dependences'");
}

#[test]
fn the_wrong_scheduler_is_caught_where_it_is_wrong() {
    let (status, trials) =
        test(&format!("command = {:?}", [python(&[]), script("wrong_scheduler.py")]));
    assert_eq!(status, 1);
    let verdict = |name| {
        &trials.as_array().unwrap().iter().find(|trial| trial["scop"] == name).unwrap()["verdict"]
    };
    assert_eq!([verdict("product"), verdict("recurrence")], ["legal", "illegal"]);
}

#[test]
fn the_example_configuration_is_read() {
    let config = script("schedulers.toml");
    let (status, list) =
        report(Site::new("").command().args(["schedulers", "--json", "--config", &config]));
    assert_eq!(status, 0);
    assert!(list["schedulers"].as_array().unwrap().iter().any(|one| one["name"] == "pluto"));
}
