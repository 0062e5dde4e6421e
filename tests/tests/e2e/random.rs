//! Compares `cc` with plain clang on random programs: our own, and csmith's.
//!
//! `RANDOM_PROGRAMS` says how many, and `RANDOM_SEED` which is the first. The files of a program
//! that fails are left in a folder that the message names.

mod array;
mod batch;
mod body;
mod commands;
mod csmith;
mod dense;
mod dice;
mod featured;
mod features;
mod frame;
mod nests;
mod options;
mod program;
mod scope;
mod statements;
mod sweeps;
mod values;

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Mutex;
use std::{env, thread};

use batch::{BATCH, Driver, Tally};

fn seeds(default_count: u64) -> Range<u64> {
    let setting = |name, default| {
        env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
    };
    let first = setting("RANDOM_SEED", 0);
    first..first + setting("RANDOM_PROGRAMS", default_count)
}

/// Unlike `eprintln!`, this gets past the test harness's capture.
#[allow(clippy::explicit_write, reason = "it must not be captured")]
fn report(line: &str) {
    writeln!(io::stderr(), "{line}").unwrap();
}

#[test]
fn random_programs_give_the_same_bits() {
    const PROGRESS_STEP: usize = 500;
    let seeds: Vec<_> = seeds(12 * BATCH).collect();
    let driver = Driver::build(&seeds[0].to_string());
    let batches = Mutex::new(seeds.chunk_by(|a, b| a / BATCH == b / BATCH));
    let next_batch = || batches.lock().unwrap().next();
    let total = Mutex::new(Tally::default());
    let work = || {
        while let Some(batch) = next_batch() {
            let tally = driver.try_batch(batch);
            tally.failures.iter().for_each(|failure| report(&format!("FAILED {failure}")));
            tally.open.iter().for_each(|line| report(&format!("excused {line}")));
            let mut total = total.lock().unwrap();
            total.add(tally);
            if total.programs % PROGRESS_STEP < batch.len() || total.programs == seeds.len() {
                report(&total.to_string());
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let Tally { programs, transformed, open, failures } = total.into_inner().unwrap();
    assert_eq!(failures.len(), 0);
    assert!(programs < 100 || 2 * transformed > programs, "too few programs were transformed");
    assert!(programs < 100 || 10 * open.len() < programs, "too many programs could not be judged");
}
