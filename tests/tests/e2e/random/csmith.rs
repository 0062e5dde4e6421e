//! csmith's programs have few SCoPs, but every odd corner of C around them.

use std::fs;
use std::process::Command;

use jscop_tests::clang;

use super::commands::{folder, run, with_threads};
use super::options::Options;
use super::{report, seeds};

const INCLUDE: &str = "-I/usr/include/csmith";

/// Whether transformed code ran; `None` if the program does not end soon, as some never do.
fn try_program(seed: u64) -> Result<Option<bool>, String> {
    let (folder, options) = (folder(&format!("csmith-{seed}")), Options::forced(seed));
    let within = |seconds: &str, program: &str| {
        run(with_threads("timeout").arg(seconds).arg(folder.join(program)))
    };
    let compare = || {
        let mut csmith = Command::new("csmith");
        csmith.current_dir(&folder).args(["--seed", &seed.to_string(), "-o", "program.c"]);
        run(csmith.args(["--max-funcs", "3", "--no-packed-struct"]))?;
        // The trace is to name csmith's own functions, so they are kept out of `main`.
        let source = fs::read_to_string(folder.join("program.c")).unwrap();
        let apart =
            source.replacen(" func_1(void);", " func_1(void) __attribute__((noinline));", 1);
        fs::write(folder.join("program.c"), apart).unwrap();
        let mut reference = clang();
        run(reference.current_dir(&folder).args(["-w", INCLUDE, "program.c", "-o", "reference"]))?;
        let Ok([expected, _]) = within("0.3", "reference") else { return Ok(None) };
        options.compile_ours(&folder, &[INCLUDE, "program.c", "-o", "ours"])?;
        let [found, trace] = within("20", "ours")?;
        if found != expected {
            return Err(format!("it prints {found} for {expected}"));
        }
        // The table for the checksum is made by a SCoP in every program.
        let is_own = |line: &str| line.contains(": func_") && line.ends_with(": optimized");
        Ok(Some(trace.lines().any(is_own)))
    };
    let outcome = compare().map_err(|error| options.blame(&folder, &error))?;
    fs::remove_dir_all(folder).unwrap();
    Ok(outcome)
}

#[test]
fn csmith_programs_print_the_same() {
    let outcomes: Vec<_> = seeds(8).map(try_program).collect();
    let errors: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    errors.iter().for_each(|error| report(&format!("FAILED {error}")));
    let count = |wanted| outcomes.iter().filter(|outcome| **outcome == Ok(wanted)).count();
    let (endless, transformed) = (count(None), count(Some(true)));
    report(&format!(
        "{} programs of csmith that end: transformed code ran in {transformed}, and {} failed",
        outcomes.len() - endless,
        errors.len()
    ));
    assert!(errors.is_empty() && endless < outcomes.len());
}
