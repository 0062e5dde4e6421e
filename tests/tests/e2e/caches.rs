//! ccache and make must notice all that an object depends on.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::{Duration, SystemTime};

use jscop_tests::{polly_jscop, succeed};
use rstest::rstest;

use crate::compiling::{MAIN, PRODUCT, Project};

/// Where ccache stands, and its mode.
#[derive(Clone, Copy)]
enum Cache {
    InFront(&'static str),
    Behind(&'static str),
}

struct Build {
    project: Project,
    cache: Cache,
    variables: Vec<(&'static str, String)>,
}

impl Build {
    fn new(cache: Cache) -> Self {
        let project = Project::new(&[("product.c", PRODUCT)]);
        let ccache = succeed(Command::new("sh").args(["-c", "command -v ccache"])).stdout;
        fs::create_dir(project.path("links")).unwrap();
        symlink(String::from_utf8(ccache).unwrap().trim(), project.path("links/clang-22")).unwrap();
        Self { project, cache, variables: Vec::new() }
    }

    fn with_cache(&self, mut command: Command) -> Command {
        let (Cache::InFront(mode) | Cache::Behind(mode)) = self.cache;
        command.env("CCACHE_DIR", self.project.path("cache")).env(mode, "1");
        // Without this, ccache would not trust files as new as a test's.
        command.env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
        if let Cache::Behind(_) = self.cache {
            let (links, rest) = (self.project.path("links"), std::env::var("PATH").unwrap());
            command.env("PATH", format!("{}:{rest}", links.display()));
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Builds with the cache and without, and gives the object, which must be the same.
    #[track_caller]
    fn object(&self, options: &str) -> Vec<u8> {
        let mut cached = polly_jscop();
        if let Cache::InFront(_) = self.cache {
            cached = Command::new("ccache");
            cached.arg(polly_jscop().get_program());
        }
        let mut plain = polly_jscop();
        plain.envs(self.variables.iter().cloned());
        let [cached, plain] = [self.with_cache(cached), plain].map(|command| {
            let line = format!("cc {options} -O2 -Werror -MD -c product.c");
            succeed(&mut self.project.command(command, &line));
            fs::read(self.project.path("product.o")).unwrap()
        });
        assert!(cached == plain, "the cache gave another object for `{options}`");
        plain
    }

    fn hits(&self) -> u32 {
        let output = succeed(self.with_cache(Command::new("ccache")).arg("--print-stats"));
        let text = String::from_utf8(output.stdout).unwrap();
        let hits = text.lines().filter_map(|line| line.split_once("_cache_hit\t"));
        hits.map(|(_, count)| count.parse::<u32>().unwrap()).sum()
    }
}

/// Writes the product's schedule with these tiles.
fn save(project: &Project, file: &str, size: u32) {
    project.run("export product.c -o scops");
    let mut command = project.command(polly_jscop(), "optimize");
    command.arg(format!("scops/{}", project.exported()[0])).args(["-o", file]);
    succeed(command.args(["--script", &format!("tile S0.0 {size} {size}")]));
}

#[rstest]
fn ccache_sees_schedules_come_change_and_go(
    #[values(Cache::InFront, Cache::Behind)] place: fn(&'static str) -> Cache,
    #[values("CCACHE_DIRECT", "CCACHE_NODIRECT", "CCACHE_DEPEND")] mode: &'static str,
) {
    let build = Build::new(place(mode));
    build.project.run("export product.c -o scops");
    let file = format!("saved/{}", build.project.exported()[0]);
    fs::create_dir(build.project.path("saved")).unwrap();
    let object = || build.object("--schedules saved");
    let default = object();
    save(&build.project, &file, 8);
    let small = object();
    save(&build.project, &file, 16);
    assert!(![&default, &small].contains(&&object()) && default != small);
    fs::remove_file(build.project.path(&file)).unwrap();
    assert!(object() == default);
    let never_asks = matches!(build.cache, Cache::InFront("CCACHE_DEPEND"));
    assert_eq!(build.hits(), u32::from(!never_asks));
}

#[rstest]
fn ccache_sees_options_tools_and_the_compiler(
    #[values(Cache::InFront, Cache::Behind)] place: fn(&'static str) -> Cache,
    #[values("CCACHE_DIRECT", "CCACHE_DEPEND")] mode: &'static str,
) {
    let mut build = Build::new(place(mode));
    let default = build.object("");
    assert!(build.object("--parallel") != default);

    build.project.write("wide", "#!/bin/sh\nexec clang-22 -march=x86-64-v3 \"$@\"\n");
    fs::set_permissions(build.project.path("wide"), fs::Permissions::from_mode(0o755)).unwrap();
    build.variables = vec![("POLLY_JSCOP_CLANG", "./wide".into())];
    assert!(build.object("") != default);

    // The tool reads a file that nothing names.
    build.project.write("tools.toml", "[schedulers.mine]\ncommand = ['sh', '-c', 'cat answer']");
    build.variables = vec![("POLLY_JSCOP_CONFIG", "tools.toml".into())];
    let [small, large] = [8, 16].map(|size| {
        save(&build.project, "answer", size);
        build.object("--scheduler mine")
    });
    assert!(small != large);
}

#[test]
fn commands_that_report_are_not_answered_from_the_cache() {
    let build = Build::new(Cache::Behind("CCACHE_DIRECT"));
    for _ in 0..2 {
        let mut explain =
            build.project.command(build.with_cache(polly_jscop()), "explain product.c");
        let report = String::from_utf8(succeed(&mut explain).stdout).unwrap();
        assert!(report.contains("product.0 is optimized"), "{report}");
    }
}

#[test]
fn tune_gets_past_ccache() {
    let build = Build::new(Cache::InFront("CCACHE_DIRECT"));
    build.project.write("main.c", MAIN);
    let line = "tune product.c --trials 1 --run ./program --json";
    let mut tune = build.project.command(build.with_cache(polly_jscop()), line);
    tune.args(["--build", "ccache $CC -O2 -c product.c && $CC main.c product.o -o program"]);
    let report: serde_json::Value = serde_json::from_slice(&succeed(&mut tune).stdout).unwrap();
    assert_eq!(report["trials"], 1);
}

/// Whether make would build the object after the change. It must not before.
fn is_rebuilt(project: &Project, options: &[&str], change: impl FnOnce()) -> bool {
    project.write("Makefile", "product.o: product.c\n\ttrue\ninclude product.d\n");
    let mut compile = project.command(polly_jscop(), "cc");
    succeed(compile.args(options).args(["-O2", "-MMD", "-c", "product.c"]));
    let status = || project.command(Command::new("make"), "-q").status().unwrap().code();
    assert_eq!(status(), Some(0), "{}", project.read("product.d"));
    // Files that are written within one tick of the clock have the same time.
    let object = File::options().write(true).open(project.path("product.o")).unwrap();
    object.set_modified(SystemTime::now()).unwrap();
    std::thread::sleep(Duration::from_millis(30));
    change();
    status() == Some(1)
}

#[rstest]
fn make_sees_schedules_come_change_and_go(
    #[values("saved", "my $aved #1", "a:b;c=d%e\\f*(g)|\n")] folder: &str,
) {
    let project = Project::new(&[("product.c", PRODUCT)]);
    fs::create_dir(project.path(folder)).unwrap();
    let (options, file) = (["--schedules", folder], format!("{folder}/{folder}.jscop"));
    assert!(is_rebuilt(&project, &options, || save(&project, &file, 8)));
    assert!(is_rebuilt(&project, &options, || project.write(&file, &project.read(&file))));
    assert!(is_rebuilt(&project, &options, || fs::remove_file(project.path(&file)).unwrap()));
}

#[rstest]
fn make_sees_a_tool_change(#[values("tools.toml", "tool.sh")] file: &str) {
    let config = "[schedulers.mine]\ncommand = ['sh', 'tool.sh']";
    let project =
        Project::new(&[("product.c", PRODUCT), ("tools.toml", config), ("tool.sh", "cat")]);
    let options = ["--config", "tools.toml", "--scheduler", "mine"];
    assert!(is_rebuilt(&project, &options, || project.write(file, &project.read(file))));
}

#[test]
fn preprocessing_and_linking_are_as_they_were() {
    let project = Project::new(&[("product.c", PRODUCT), ("main.c", MAIN), ("saved/notes", "")]);
    let printed = |line: &str| String::from_utf8(project.run(line).stdout).unwrap();
    assert_eq!(printed("cc --schedules saved -Werror -E product.c"), printed("cc -E product.c"));
    assert_eq!(printed("cc -MM product.c"), "product.o: product.c\n");
    assert!(
        printed("cc --schedules saved -MM product.c").starts_with("product.o: saved product.c")
    );
    project.run("cc -c main.c product.c");
    assert!(project.run("cc --schedules saved -Werror main.o product.o").stderr.is_empty());
}
