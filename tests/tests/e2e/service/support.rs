//! Servers and SCoPs for the tests.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use jscop_tests::{polly_jscop, repository};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::{HeaderMap, Request};

pub const TOKEN_VARIABLE: &str = "POLLY_JSCOP_TOKEN";

pub fn sample_path(name: &str) -> PathBuf {
    repository().join(format!("examples/schedulers/samples/{name}.jscop"))
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn sample(name: &str) -> Value {
    read_json(&sample_path(name))
}

/// Keeps isl busy for far longer than any test waits.
pub fn hard() -> Value {
    read_json(&repository().join("tests/service/hard.jscop"))
}

/// The recurrence at another timestamp: `i, j` and `i, i + j` are legal, `j, i` is not.
pub fn recurrence_at(timestamp: &str) -> Value {
    let mut scop = sample("recurrence");
    scop["statements"][0]["schedule"] = format!("[n] -> {{ S0[i, j] -> [{timestamp}] }}").into();
    scop
}

pub fn validation(timestamp: &str) -> Value {
    json!({ "original": sample("recurrence"), "candidate": recurrence_at(timestamp) })
}

/// The interpreter, once it is known to have these modules.
pub fn python(modules: &[&str]) -> String {
    let python = env::var("PYTHON").unwrap_or("python3".into());
    for module in modules {
        let import = Command::new(&python).args(["-c", &format!("import {module}")]).output();
        assert!(
            import.is_ok_and(|output| output.status.success()),
            "this test needs {module}: run `{python} -m pip install {module}`, or set PYTHON"
        );
    }
    python
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_contains(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "no {part:?} in {text}");
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// A directory with a configuration, in which everything that a test starts runs.
pub struct Site(TempDir);

impl Site {
    pub fn new(config: &str) -> Self {
        let site = Self(TempDir::new().unwrap());
        fs::write(site.path().join("config.toml"), config).unwrap();
        site
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self) -> Command {
        let mut command = polly_jscop();
        command.current_dir(self.path()).env("POLLY_JSCOP_CONFIG", "config.toml");
        command.env_remove(TOKEN_VARIABLE);
        command
    }

    /// The exit status of `optimize`, and its report.
    pub fn optimize(&self, file: &Path, options: &[&str]) -> (i32, Value) {
        report(self.command().arg("optimize").arg(file).arg("--json").args(options))
    }

    /// The id and the command line of every process that runs here.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let here = self.path().canonicalize().unwrap();
        let describe = |entry: fs::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            fs::read_link(entry.path().join("cwd")).ok().filter(|directory| *directory == here)?;
            Some((pid, fs::read_to_string(entry.path().join("cmdline")).ok()?.replace('\0', " ")))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
    }

    pub fn running(&self, start: &str) -> Vec<u32> {
        let matching = self.processes().into_iter().filter(|(_, line)| line.starts_with(start));
        matching.map(|(pid, _)| pid).collect()
    }
}

#[track_caller]
pub fn report(command: &mut Command) -> (i32, Value) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let report = serde_json::from_slice(&stdout);
    (status.code().unwrap(), report.unwrap_or(String::from_utf8_lossy(&stderr).into()))
}

/// A process that is asked to end with the test.
pub struct Daemon(pub Child);

impl Daemon {
    /// For a program that prints `listening on URL`.
    pub fn listening(command: &mut Command) -> (Self, String) {
        let mut daemon = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(daemon.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("listening on ").expect("it did not start");
        (daemon, url.to_owned())
    }

    pub fn end(&mut self, how: Signal) -> ExitStatus {
        if self.0.try_wait().unwrap().is_none() {
            signal(self.0.id(), how);
        }
        self.0.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.end(Signal::TERM);
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// A string if it is not JSON.
    pub body: Value,
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
}

impl Client {
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_secs(30))).build().new_agent();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        let text = body.read_to_string().unwrap();
        let body = serde_json::from_str(&text).unwrap_or(text.into());
        Reply { status: head.status.as_u16(), headers: head.headers, body }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send("POST", path, &[], &body.to_string())
    }

    pub fn optimize(&self, jscop: Value, scheduler: impl Into<Value>) -> Reply {
        self.post("/v1/optimize", &json!({ "jscop": jscop, "scheduler": scheduler.into() }))
    }

    pub fn connect(&self) -> std::io::Result<TcpStream> {
        TcpStream::connect(self.url.trim_start_matches("http://"))
    }

    /// Sends a request to optimize, and leaves its reply unread.
    pub fn begin(&self, jscop: Value, scheduler: &str) -> TcpStream {
        let body = json!({ "jscop": jscop, "scheduler": scheduler }).to_string();
        let head =
            format!("Host: localhost\r\nConnection: close\r\nContent-Length: {}", body.len());
        let mut stream = self.connect().unwrap();
        write!(stream, "POST /v1/optimize HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        stream
    }

    #[track_caller]
    pub fn wait_for_metric(&self, line: &str) {
        wait_until(line, || self.get("/metrics").body.as_str().unwrap().contains(line));
    }
}

pub struct Server {
    pub daemon: Daemon,
    pub client: Client,
    pub site: Site,
}

impl Server {
    pub fn start(config: &str) -> Self {
        Self::with_token(config, "")
    }

    pub fn with_token(config: &str, token: &str) -> Self {
        let site = Site::new(config);
        let mut command = site.command();
        command.args(["serve", "--listen", "127.0.0.1:0"]).env(TOKEN_VARIABLE, token);
        command.stderr(fs::File::create(site.path().join("log")).unwrap());
        let (daemon, url) = Daemon::listening(&mut command);
        Self { daemon, client: Client { url }, site }
    }

    pub fn workers(&self) -> Vec<u32> {
        self.site.running("polly-jscop worker")
    }

    #[track_caller]
    pub fn assert_works(&self) {
        assert_eq!(self.client.post("/v1/validate", &validation("i, j")).body["verdict"], "legal");
    }
}
