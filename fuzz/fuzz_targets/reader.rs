//! Reads any bytes as a JSCoP, both as an original and as a candidate.
//!
//! Mutated JSON seldom gets as far as isl. So input that starts with a digit is isl text instead:
//! each line that starts with a digit begins the text for one field of a good file.

#![no_main]

use std::time::Duration;

use jscop_isl::Budget;
use jscop_model::{Error, Proposal, Scop};
use jscop_schema::{Jscop, from_json};

/// Small, so that it also runs out in the middle of parsing.
const BUDGET: Budget = Budget { operations: 100_000, time: Duration::from_secs(2) };

thread_local!(static ORIGINAL: (Jscop, Scop) = {
    let file = from_json(include_bytes!("../seeds/original.jscop")).expect("the seed is a JSCoP");
    let scop = Scop::read(&file).expect("the seed makes sense");
    (file, scop)
});

fn field(file: &mut Jscop, digit: char) -> &mut String {
    match digit {
        '0' => &mut file.context,
        '1' => file.when.get_or_insert_default(),
        '2' => &mut file.statements[0].domain,
        '3' => file.statements[0].schedule.get_or_insert_default(),
        '4' => &mut file.statements[1].accesses[1].relation,
        '5' => &mut file.arrays.as_mut().expect("the seed has arrays")[1].sizes[0],
        _ => file.sched_tree.get_or_insert_default(),
    }
}

fn with_texts(mut file: Jscop, texts: &str) -> Jscop {
    let mut digit = '0';
    for line in texts.lines() {
        match line.chars().next().filter(char::is_ascii_digit) {
            Some(first) => {
                digit = first;
                *field(&mut file, digit) = line[1..].into();
            }
            None => field(&mut file, digit).extend(["\n", line]),
        }
    }
    file
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ORIGINAL.with(|(written, original)| {
        let file = if bytes.first().is_some_and(u8::is_ascii_digit) {
            Ok(with_texts(written.clone(), &String::from_utf8_lossy(bytes)))
        } else {
            from_json(bytes)
        };
        if let Ok(file) = file {
            let _: Result<_, Error> = BUDGET.run(|| Scop::read(&file));
            let _: Result<_, Error> = BUDGET.run(|| Proposal::read(&file, original, written));
        }
    });
});
