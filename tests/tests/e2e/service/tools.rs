//! External schedulers that behave, and ones that do not.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::support::*;

fn shell_tool(script: &str) -> Site {
    Site::new(&format!(
        "[schedulers.tool]\ncommand = ['sh', '-c', '''{script}''']\ntimeout-seconds = 2"
    ))
}

fn ask(site: &Site) -> (i32, Value) {
    site.optimize(&sample_path("recurrence"), &["--scheduler", "tool"])
}

/// A site where `cat NAME` prints the recurrence at each of these timestamps.
fn with_answers(site: Site, answers: &[(&str, &str)]) -> Site {
    for (name, timestamp) in answers {
        fs::write(site.path().join(name), recurrence_at(timestamp).to_string()).unwrap();
    }
    site
}

#[test]
fn a_tool_that_misbehaves_is_ended_and_reported() {
    for (script, cause) in [
        ("sleep 100 & sleep 100", "did not answer within 2 s"),
        ("exit 7", "exit status: 7"),
        ("kill -s KILL $$", "SIGKILL"),
        ("yes", "wrote more than 16 MiB"),
        ("yes last words >&2", "wrote more than 16 MiB"),
        ("true", "answer is empty"),
        ("echo nonsense", "cannot be read: line 1"),
        ("sed 's/\\[i, j\\] }/[i, j }/'", "cannot be read: /statements/0/"),
    ] {
        let site = shell_tool(&format!("echo last words >&2; {script}\n"));
        let (status, reply) = ask(&site);
        assert_contains(&reply["reason"], cause);
        assert_contains(&reply["stderr"], "last words");
        assert!(reply["stderr"].as_str().unwrap().len() <= 2048);
        assert_eq!((status, &reply["scheduler"], reply.get("jscop")), (3, &json!("tool"), None));
        wait_until("the tool is gone", || site.processes().is_empty());
    }
}

#[test]
fn a_missing_program_is_named() {
    let (status, reply) = ask(&Site::new("schedulers.tool.command = ['./absent; true']"));
    assert_eq!(status, 3);
    assert_contains(&reply["reason"], "absent; true: No such file");
}

#[test]
fn an_answer_does_not_wait_for_the_children_of_its_tool() {
    let site = shell_tool("sleep 100 & cat");
    assert_eq!(ask(&site).0, 0);
    wait_until("the child is gone", || site.processes().is_empty());
}

#[test]
fn a_tool_does_not_outlive_the_command() {
    let site = Site::new("schedulers.tool = { command = ['sleep', '100'], timeout-seconds = 100 }");
    let mut command = site.command();
    command.args(["optimize", "--scheduler", "tool"]).arg(sample_path("product"));
    let mut optimize = Daemon(command.spawn().unwrap());
    wait_until("the tool runs", || !site.running("sleep").is_empty());
    optimize.end(Signal::KILL);
    wait_until("the tool is gone", || site.processes().is_empty());
}

#[test]
fn an_illegal_answer_gives_a_counterexample_and_no_schedule() {
    let (status, reply) = ask(&with_answers(shell_tool("cat bad"), &[("bad", "j, i")]));
    assert_eq!((status, &reply["scheduler"], reply.get("jscop")), (1, &json!("tool"), None));
    assert_eq!(reply["counterexample"]["kind"], "RAW");
}

#[test]
fn a_tool_changes_the_order_and_nothing_else() {
    let site = shell_tool(r#"sed 's/"recurrence"/"renamed"/' good"#);
    let (status, reply) = ask(&with_answers(site, &[("good", "i, 7 * i + j")]));
    assert_eq!((status, &reply["jscop"]["name"]), (0, &json!("recurrence")));
    assert_contains(&reply["jscop"]["schedTree"], "7i + j");
    assert_contains(&reply["jscop"]["statements"][0]["schedule"], "7i + j");
}

#[test]
fn several_schedulers_run_side_by_side_and_all_are_reported() {
    // Each waits for the other, so they cannot have run one after the other.
    let meeting = |name, other| {
        let script = format!("touch {name}.ran; until [ -e {other}.ran ]; do sleep 0.01; done");
        format!("schedulers.{name}.command = ['sh', '-c', '{script}; cat {name}']\n")
    };
    let config =
        meeting("bad", "good") + &meeting("good", "bad") + "schedulers.dies.command = ['false']";
    let site = with_answers(Site::new(&config), &[("bad", "j, i"), ("good", "i, i + j")]);
    let (status, reply) =
        site.optimize(&sample_path("recurrence"), &["--scheduler", "bad,dies,good"]);
    assert_eq!((status, &reply["scheduler"]), (0, &json!("good")));
    let verdicts: Vec<_> =
        reply["outcomes"].as_array().unwrap().iter().map(|one| &one["verdict"]).collect();
    assert_eq!(verdicts, ["illegal", "unknown", "legal"]);
}

#[test]
fn the_cost_model_picks_among_legal_answers() {
    let options = ["--scheduler", "identity,tuned"];
    let (status, reply) = Site::new("").optimize(&sample_path("product"), &options);
    assert_eq!((status, &reply["scheduler"]), (0, &json!("tuned")));
    let [kept, tuned] = [0, 1].map(|index| reply["outcomes"][index]["cost"].as_f64().unwrap());
    assert!(tuned < kept, "{reply:#}");
    assert_contains(&reply["jscop"]["schedTree"], "vector");
}

#[test]
fn the_operator_chooses_whether_our_kernels_go_on_top() {
    for tune in [false, true] {
        let site = Site::new(&format!("schedulers.tool = {{ command = ['cat'], tune = {tune} }}"));
        let (status, reply) = site.optimize(&sample_path("product"), &["--scheduler", "tool"]);
        let has_vectors = reply["jscop"]["schedTree"].as_str().unwrap().contains("vector");
        assert_eq!((status, has_vectors), (0, tune));
    }
}

#[test]
fn an_order_that_cannot_be_tuned_is_kept() {
    let site = Site::new("schedulers.tool = { command = ['cat', 'tiled'], tune = true }");
    let (status, reply) = ask(&with_answers(site, &[("tiled", "floor(i / 24), i, j")]));
    assert_eq!(status, 0);
    assert_contains(&reply["notes"][0], "not tuned");
    assert_contains(&reply["jscop"]["schedTree"], "24");
}
