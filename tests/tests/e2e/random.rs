//! Compares `cc --force` with plain clang on random loop programs.
//!
//! `RANDOM_PROGRAMS` says how many, and `RANDOM_SEED` which is the first. The files of a program
//! that fails are left in a folder named after its seed.

mod body;
mod dice;
mod program;
mod scope;

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use jscop_tests::Level::{Avx2, Avx512, Sse2};
use jscop_tests::{clang, polly_jscop, repository, succeed};

use dice::Dice;
use program::FUNCTIONS;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

/// What the command wrote to standard error.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() {
        return Ok(errors);
    }
    Err(format!("{command:?} ended with {}\n{printed}{errors}", output.status))
}

/// In how many of the program's functions transformed code ran.
fn try_program(seed: u64, folder: &Path, driver: &Path) -> Result<usize, String> {
    let mut dice = Dice(seed);
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("program.c"), program::generate(&mut dice)).unwrap();
    let level = Some(dice.pick(&[Sse2, Avx2, Avx512])).filter(|level| level.runs_here());
    let flags = [
        dice.pick(&["-O1", "-O2", "-O2", "-O3", "-O3"]),
        dice.pick(&["-g", "-g0", "-g0"]),
        dice.pick(&["-fmath-errno", "-fno-math-errno"]),
        &format!("-march={}", level.unwrap_or(Sse2).march()),
        "-Wno-everything",
        "-Wbackend-plugin",
    ];
    let compile = |command: &mut Command| {
        command.current_dir(folder).args(flags).arg("-I").arg(repository().join("tests/driver"));
        run(command.arg("program.c"))
    };
    let ours = ["cc", "--force", "--trace", "-Xclang", "-llvm-verify-each", "-c", "-o", "ours.o"];
    // Internal errors and illegal schedules are warnings.
    let warnings = compile(polly_jscop().args(ours))?;
    if !warnings.is_empty() {
        return Err(format!("with {flags:?}: {warnings}"));
    }
    compile(clang().args(["-DREFERENCE", "ours.o", "-lm", "-o", "program"]).arg(driver))?;
    let trace = run(&mut Command::new(folder.join("program")))
        .map_err(|error| format!("with {flags:?}: {error}"))?;
    let has_run = |number: &usize| {
        let name = format!("ours_f{number}.");
        trace.lines().any(|line| line.contains(&name) && line.ends_with(": optimized"))
    };
    Ok((0..FUNCTIONS).filter(has_run).count())
}

#[test]
fn random_programs_give_the_same_bits() {
    let (first, count) = (setting("RANDOM_SEED", 0), setting("RANDOM_PROGRAMS", 16));
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
    fs::create_dir_all(&root).unwrap();
    let driver = root.join("driver.o");
    let mut compiler = clang();
    compiler.args(["-O2", "-Wall", "-Wextra", "-Werror", "-c", "-o"]).arg(&driver);
    succeed(compiler.arg(repository().join("tests/driver/random.c")));

    // Unlike `eprintln!`, this gets past the test harness's capture.
    let report = |line: String| writeln!(io::stderr(), "{line}").unwrap();
    let (mut failed, mut programs, mut functions) = (Vec::new(), 0, 0);
    for seed in first..first + count {
        let folder = root.join(seed.to_string());
        match try_program(seed, &folder, &driver) {
            Ok(transformed) => {
                programs += u64::from(transformed > 0);
                functions += transformed;
                fs::remove_dir_all(folder).unwrap();
            }
            Err(error) => {
                report(format!("seed {seed} in {}: {error}", folder.display()));
                failed.push(seed);
            }
        }
    }
    report(format!(
        "transformed code ran in {programs} of {count} programs, and in {functions} of their {} functions",
        count * FUNCTIONS as u64
    ));
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(count < 10 || 2 * programs > count, "too few programs were transformed");
}
