//! Compares `cc --force` with plain clang on random programs: our own, and csmith's.
//!
//! `RANDOM_PROGRAMS` says how many, and `RANDOM_SEED` which is the first. The files of a program
//! that fails are left in a folder named after its seed.

mod body;
mod csmith;
mod dice;
mod program;
mod scope;
mod statements;
mod sweeps;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jscop_tests::Level::{Avx2, Avx512, Sse2};
use jscop_tests::{clang, polly_jscop, repository, succeed};

use dice::Dice;

/// So many programs share a file and its options, since starting clang costs as much as one does.
const BATCH: u64 = 8;

fn seeds(default_count: u64) -> Range<u64> {
    let setting = |name, default| {
        env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
    };
    let first = setting("RANDOM_SEED", 0);
    first..first + setting("RANDOM_PROGRAMS", default_count)
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Unlike `eprintln!`, this gets past the test harness's capture.
#[allow(clippy::explicit_write, reason = "it must not be captured")]
fn report(line: &str) {
    writeln!(io::stderr(), "{line}").unwrap();
}

/// What the command wrote to standard output and to standard error.
fn run(command: &mut Command) -> Result<[String; 2], String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() {
        return Ok([printed, errors]);
    }
    Err(format!("{command:?} ended with {}\n{printed}{errors}", output.status))
}

/// Threads that spin while they wait would crawl on a busy machine.
fn with_threads(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive");
    command
}

/// How both versions are compiled.
struct Options {
    ours: Vec<&'static str>,
    /// For both compilers. The first says whether `errno` is set.
    shared: Vec<String>,
}

impl Options {
    fn new(seed: u64) -> Self {
        let mut dice = Dice(!seed);
        let level = Some(dice.pick(&[Sse2, Avx2, Avx512])).filter(|level| level.runs_here());
        let level = level.unwrap_or(Sse2);
        let shared = [
            dice.pick(&["-fmath-errno", "-fno-math-errno"]),
            &format!("-march={}", level.march()),
            // Without the instruction, LLVM fuses the operations that it folds, and no others.
            if matches!(level, Sse2) { "-ffp-contract=off" } else { "-ffp-contract=on" },
            "-Wno-everything",
            "-Wbackend-plugin",
        ];
        let mut ours = vec!["cc", "--force", "--trace", "--debug-call", "note"];
        ours.extend(dice.one_in(6).then_some("--parallel"));
        // Small caches make small tiles, so that these sizes have several.
        ours.extend(dice.pick::<&[_]>(&[&[], &["--l1-bytes", "2048", "--l2-bytes", "16384"]]));
        let scheduler = ["random", "random", "random", "random", "isl"].get(dice.below(10));
        ours.extend(scheduler.into_iter().flat_map(|name| ["--scheduler", name]));
        ours.extend([
            dice.pick(&["-O1", "-O2", "-O2", "-O3"]),
            dice.pick(&["-g", "-g0", "-g0", "-g0"]),
        ]);
        // LLVM's inliner would leave ours nothing to do.
        ours.extend(dice.pick::<&[_]>(&[&[], &["-mllvm", "-inline-instr-cost=1000"]]));
        // The first makes a fault easy to place, and the last saves most time.
        ours.extend(dice.pick::<&[_]>(&[
            &["-Xclang", "-llvm-verify-each"],
            &[],
            &CHEAP,
            &CHEAP,
            &CHEAP,
            &CHEAP,
        ]));
        ours.push("-fverify-intermediate-code");
        Self { ours, shared: shared.map(str::to_owned).into() }
    }

    /// Internal errors and illegal schedules are warnings, and count as failures.
    fn compile_ours(&self, folder: &Path, arguments: &[&str]) -> Result<(), String> {
        let mut command = polly_jscop();
        command.current_dir(folder).args(&self.ours).args(&self.shared).args(arguments);
        let [_, warnings] = run(&mut command)?;
        // Giving up is safe, but it is a warning too where a scheduler was named.
        let is_harmless = |line: &str| line.contains(" ran out") || line.ends_with(" generated.");
        if warnings.lines().all(is_harmless) { Ok(()) } else { Err(warnings) }
    }

    fn blame(&self, error: &str) -> String {
        format!("with {} {}: {error}", self.ours.join(" "), self.shared.join(" "))
    }
}

const CHEAP: [&str; 2] = ["-fno-vectorize", "-fno-slp-vectorize"];

/// In how many of the programs transformed code ran. They are all of one batch.
fn try_programs(seeds: &[u64], driver: &Path) -> Result<usize, String> {
    let folder = folder(&format!("{}+{}", seeds[0], seeds.len()));
    let options = Options::new(seeds[0] / BATCH);
    fs::write(folder.join("program.c"), program::file(seeds)).unwrap();
    let include = format!("-I{}", repository().join("tests/driver").display());
    let compare = || {
        options.compile_ours(&folder, &[&include, "program.c", "-c", "-o", "ours.o"])?;
        let mut reference = clang();
        reference.current_dir(&folder).args(&options.shared).args(["-O1", "-DREFERENCE", &include]);
        run(reference
            .args(["program.c", "ours.o", "-lm", "-l:libgomp.so.1", "-o", "program"])
            .arg(driver))?;
        run(with_threads(folder.join("program")).arg(&options.shared[0]))
    };
    let [_, trace] =
        compare().map_err(|error| format!("{} {}", folder.display(), options.blame(&error)))?;
    fs::remove_dir_all(folder).unwrap();
    let has_run = |seed: &&u64| {
        let name = format!("ours_{}.", program::name(**seed));
        trace.lines().any(|line| line.contains(&name) && line.ends_with(": optimized"))
    };
    Ok(seeds.iter().filter(has_run).count())
}

#[test]
fn random_programs_give_the_same_bits() {
    let seeds: Vec<_> = seeds(96).collect();
    let driver = folder("drivers").join(format!("{}.o", seeds[0]));
    let mut compiler = clang();
    compiler.args(["-O2", "-Wall", "-Wextra", "-Werror", "-c", "-o"]).arg(&driver);
    succeed(compiler.arg(repository().join("tests/driver/random.c")));

    let (mut failures, mut transformed) = (0, 0);
    for batch in seeds.chunk_by(|a, b| a / BATCH == b / BATCH) {
        let together = try_programs(batch, &driver);
        let mut outcomes: Vec<_> = match together {
            Err(_) if batch.len() > 1 => {
                batch.iter().map(|seed| try_programs(&[*seed], &driver)).collect()
            }
            _ => Vec::new(),
        };
        if outcomes.iter().all(Result::is_ok) {
            outcomes = vec![together];
        }
        for outcome in outcomes {
            match outcome {
                Ok(count) => transformed += count,
                Err(error) => {
                    report(&format!("FAILED {error}"));
                    failures += 1;
                }
            }
        }
    }
    let count = seeds.len();
    report(&format!(
        "{count} programs: transformed code ran in {transformed}, and {failures} failed"
    ));
    assert_eq!(failures, 0);
    assert!(count < 50 || 2 * transformed > count, "too few programs were transformed");
}
