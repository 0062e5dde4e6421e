//! `tune` and `cc --schedules`. The times are made up by the test, so a busy machine changes nothing.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use jscop_tests::{polly_jscop, succeed};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

const SOURCE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void product(int n, double *c, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}
int main(int count, char **words) {
  static double a[70 * 70], c[70 * 70];
  for (int i = 0; i < 70 * 70; i++) a[i] = rand();
  product(69 + count, c, a);
  printf("%a %a\n", c[77], c[4000]);
}
"#;

/// Gives each new build the next line of `fates` to run.
const JUDGE: &str = r#"
grep -qxF "$PROGRAM" builds 2>/dev/null || echo "$PROGRAM" >> builds
"$1"
eval "$(sed -n "$(grep -nxF "$PROGRAM" builds | cut -d: -f1)p" fates)"
"#;

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("product.c", SOURCE);
        project.write("judge", JUDGE);
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = polly_jscop();
        command.current_dir(&self.0).args(words);
        command
    }

    /// The first two fates are those of the original loops and of the default schedules.
    fn tune(&self, fates: &[&str], options: &[&str]) -> Command {
        let _ = fs::remove_file(self.path("builds"));
        self.write("fates", &(fates.join("\n") + "\n"));
        let mut command = self.command(&["tune", "product.c", "--json", "--seconds", "600"]);
        if !options.contains(&"--run") {
            command.args(["--run", "sh judge $PROGRAM"]);
        }
        command.args(options);
        command
    }

    /// What `cc --schedules` says.
    fn compile(&self, options: &[&str]) -> (bool, String) {
        let mut command = self.command(&["cc", "--schedules", "schedules"]);
        command.args(options).args(["-O3", "-Rpass=polly-jscop", "-c", "product.c"]);
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    }
}

fn finish(command: &mut Command) -> (Value, String) {
    let output = succeed(command);
    (serde_json::from_slice(&output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

const SLOW: &str = "echo seconds: 9";
const USUAL: &str = "echo seconds: 2";
const FAST: &str = "echo seconds: 1";

#[test]
fn only_a_faster_schedule_with_the_same_output_is_saved_and_used() {
    let project = Project::new();
    let lucky_once = "[ -e lucky ] && echo seconds: 3 || { touch lucky; echo seconds: 0.5; }";
    let wrong = "echo seconds: 0.1; echo wrong";
    let fates = [SLOW, USUAL, "kill -SEGV $$", "sleep 100", wrong, lucky_once, FAST];
    let (report, progress) = finish(&mut project.tune(&fates, &["--trials", "5"]));
    for news in ["the run ended with", "the run took over", "not the original's", "the best so far"]
    {
        assert_eq!(progress.matches(news).count(), 1, "{news}: {progress}");
    }
    assert_eq!([&report["defaultSeconds"], &report["seconds"]], [2.0, 1.0]);
    assert_eq!(report["failedTrials"], 3);
    assert!(project.path(report["winners"][0]["file"].as_str().unwrap()).exists());
    assert!(!project.compile(&[]).1.contains("lanes"), "the default is used");

    // The file no longer fits: first it is of other loops and has no script, and then there is no SCoP.
    let winner = report["winners"][0]["file"].as_str().unwrap();
    let saved = fs::read_to_string(project.path(winner)).unwrap();
    project.write(winner, &saved.replace("\"recipe\"", "\"a\"").replace("\"tunedBy\"", "\"b\""));
    project.write("product.c", &SOURCE.replace("k = 0", "k = 1"));
    let (is_built, messages) = project.compile(&[]);
    assert!(is_built && messages.contains("stale") && messages.contains("lanes"), "{messages}");
    assert!(!project.compile(&["--strict"]).0);
    project.write("product.c", "void product(volatile int *p) { while (*p); }");
    assert!(project.compile(&[]).1.contains("is not used"));
}

#[test]
fn an_interrupted_search_goes_on_where_it_was() {
    let project = Project::new();
    let stuck = "mkfifo stuck; echo > ready; cat stuck";
    succeed(Command::new("mkfifo").arg(project.path("ready")));
    let mut search = project.tune(&[SLOW, USUAL, FAST, stuck], &[]);
    let mut search = search.stderr(Stdio::null()).spawn().unwrap();
    fs::read(project.path("ready")).unwrap();
    kill_process(Pid::from_child(&search), Signal::INT).unwrap();
    assert_eq!(search.wait().unwrap().code(), Some(130));

    let (report, _) = finish(&mut project.tune(&[SLOW, USUAL, FAST, SLOW], &["--trials", "1"]));
    assert_eq!([&report["earlierTrials"], &report["trials"]], [1, 1]);
    assert_eq!(report["winners"].as_array().unwrap().len(), 1);
    let journal = fs::read_to_string(project.path("schedules/product.c.trials.jsonl")).unwrap();
    let digest = |line| serde_json::from_str::<Value>(line).unwrap()["digest"].take();
    let digests: Vec<_> = journal.lines().map(digest).collect();
    assert!(digests.len() == 2 && digests[0] != digests[1], "{journal}");

    // A winner that has stopped winning is taken out of use.
    let (report, progress) = finish(&mut project.tune(&[SLOW, USUAL, SLOW], &["--trials", "0"]));
    assert_eq!(report["winners"], Value::Array(Vec::new()));
    assert!(progress.contains("no faster than the default"), "{progress}");
}

#[test]
fn the_users_own_build_is_used_and_must_compile_the_file() {
    let project = Project::new();
    project.write("Makefile", "CFLAGS = -O2\nproduct: product.c\n");
    let options = |build| ["--build", build, "--run", "sh judge ./product", "--trials", "1"];
    let (report, _) = finish(&mut project.tune(&[SLOW, USUAL, SLOW], &options("make -B")));
    assert_eq!([&report["trials"], &report["failedTrials"]], [1, 0]);
    let lazy = project.tune(&[SLOW], &options("make")).output().unwrap();
    assert_eq!(lazy.status.code(), Some(2));
    assert!(String::from_utf8(lazy.stderr).unwrap().contains("make -B"));
}

#[test]
fn a_parallel_build_gets_schedules_with_threads() {
    let project = Project::new();
    let options = ["--parallel", "--trials", "1"];
    let (report, _) = finish(&mut project.tune(&[SLOW, USUAL, FAST], &options));
    let winner = fs::read_to_string(project.path(report["winners"][0]["file"].as_str().unwrap()));
    assert!(winner.unwrap().contains(r#"mark: \"parallel\""#));
}

#[test]
fn output_that_varies_by_itself_is_named() {
    let project = Project::new();
    let output = project.tune(&["date +%N"; 2], &[]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("changes from run to run"));
}
