//! `cc` with a service or a tool behind it.

use std::process::{Command, Output};

use jscop_tests::{Driver, Level, repository};
use rustix::process::Signal;

use super::support::*;

fn compile(site: &Site, options: &[&str]) -> (bool, String) {
    let mut command = site.command();
    command.arg("cc").args(options).args(["-O3", "-c", "-o", "kernel.o", "-I"]);
    command
        .arg(repository().join("tests/driver"))
        .arg(repository().join("tests/kernels/flat_int.c"));
    let Output { status, stderr, .. } = command.output().unwrap();
    let has_object = std::fs::remove_file(site.path().join("kernel.o")).is_ok();
    assert_eq!(status.success(), has_object);
    (has_object, String::from_utf8(stderr).unwrap())
}

#[track_caller]
fn assert_warns_or_fails(site: &Site, options: &[&str], cause: &str) {
    let (is_built, message) = compile(site, options);
    assert!(is_built && message.contains("warning") && message.contains(cause), "{message}");
    let (is_built, message) = compile(site, &[options, &["--strict"]].concat());
    assert!(!is_built && message.contains(cause), "{message}");
}

#[test]
fn schedules_from_the_service_and_from_tools_run_with_the_same_bits() {
    let islpy = repository().join("examples/schedulers/islpy_scheduler.py");
    let config = format!(
        "[schedulers]\nislpy = {{ command = [{:?}, {islpy:?}], tune = true }}\n\
         echo = {{ command = ['cat'], format = 'openscop' }}",
        python(&["islpy"])
    );
    let Server { client, site, .. } = &Server::with_token(&config, "token");
    let driver = Driver::build(&site.path().join("programs"));
    let remote = |name| vec!["--server", &client.url, "--scheduler", name];
    for options in
        [remote("tuned"), remote("islpy"), remote("echo,isl"), vec!["--scheduler", "echo"]]
    {
        let compiler = || -> Command {
            let mut command = site.command();
            command.args(["cc", "--strict", "--force", "--trace"]).args(&options);
            command.env(TOKEN_VARIABLE, "token");
            command
        };
        let kernel = repository().join("tests/kernels/two_products.c");
        let transcript = driver.link("kernel", &kernel, Level::Sse2, compiler).run();
        let wrong = [transcript.wrong_results(), transcript.wrong_versions()].concat();
        assert!(wrong.is_empty(), "{options:?}: {wrong:?}");
    }
}

#[test]
fn without_an_answer_the_build_warns_or_fails_under_strict() {
    let mut server = Server::with_token("", "token");
    let options = ["--server", &server.client.url];
    assert_warns_or_fails(&server.site, &options, "the bearer token is missing or wrong");
    server.daemon.end(Signal::TERM);
    assert_warns_or_fails(&server.site, &options, "cannot be reached");
}

#[test]
fn a_tool_that_fails_is_named_with_its_last_words() {
    let site = Site::new("schedulers.dies.command = ['sh', '-c', 'echo last words >&2; exit 1']");
    for cause in ["scheduler `dies`", "last words"] {
        assert_warns_or_fails(&site, &["--scheduler", "dies"], cause);
    }
}
