//! The checker and the loop generator against plain enumeration, on seeded random programs.
//!
//! `ENUMERATION_SEEDS=FIRST..END` chooses the cases; a failure names its seed.

mod generate;
mod machine;
mod mutate;
mod oracle;
mod program;
mod replay;
mod run;
mod text;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic;

use jscop_ops::{Analysed, Budgets};
use jscop_schema::{BudgetOptions, Verdict, to_json};

use crate::oracle::Oracle;
use crate::program::Program;

/// The reasons for which a verdict may be unknown. The last is a fault in isl 0.27's coalescing.
const EXCUSES: [&str; 3] = ["ran out", "copies in a row", "dimensionality changed unexpectedly"];

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("ENUMERATION_SEEDS") else { return 0..2500 };
    let (first, end) = text.split_once("..").expect("ENUMERATION_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Panics on any disagreement, and otherwise says what kind of case it was.
fn compare(original: &Program, candidate: &Program) -> String {
    let budgets = Budgets::from(BudgetOptions {
        seconds: Some(0),
        check: Some(10_000_000),
        ..Default::default()
    });
    let oracle = Oracle::new(original, candidate);
    let (own, proposed) = (original.to_jscop(), candidate.to_jscop());
    let storage = if candidate.arrays.len() > original.arrays.len() { ", new storage" } else { "" };
    match jscop_ops::validate(own.clone(), &proposed, &budgets).unwrap() {
        Verdict::Legal => {
            assert!(
                oracle.is_legal(),
                "passed in spite of {:?}",
                oracle
                    .sizes
                    .iter()
                    .map(|n| (n, oracle.faults(*n).into_iter().next()))
                    .collect::<Vec<_>>()
            );
            let checked = Analysed::new(own, &budgets).unwrap().check(&proposed, &budgets).unwrap();
            let loops = jscop_ops::loops(&checked, &budgets).unwrap();
            oracle.sizes.iter().for_each(|n| machine::compare(&oracle, &loops.body, *n));
            format!("legal{storage}")
        }
        Verdict::Illegal { counterexample } => {
            assert!(!oracle.is_legal(), "refused, though legal: {counterexample}");
            assert!(
                replay::is_confirmed(&oracle, &counterexample),
                "no such fault: {counterexample}"
            );
            format!("{:?}{storage}", counterexample.rule)
        }
        Verdict::Unknown { reason } => {
            assert!(EXCUSES.iter().any(|excuse| reason.contains(excuse)), "{reason}");
            "unknown".into()
        }
    }
}

#[test]
fn verdicts_and_loops_agree_with_enumeration() {
    let (mut kinds, mut failed) = (BTreeMap::<String, u64>::new(), Vec::new());
    for seed in seeds() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let original = generate::original(&mut rng);
        let candidate = mutate::candidate(&mut rng, &original);
        match panic::catch_unwind(|| compare(&original, &candidate)) {
            Ok(kind) => *kinds.entry(kind).or_default() += 1,
            Err(_) => {
                let [original, candidate] =
                    [original, candidate].map(|program| to_json(&program.to_jscop()));
                eprintln!("seed {seed}\noriginal: {original}candidate: {candidate}");
                failed.push(seed);
            }
        }
        if failed.len() == 10 {
            break;
        }
    }
    println!("{kinds:#?}");
    assert!(failed.is_empty(), "the seeds {failed:?} fail");
    let cases: u64 = kinds.values().sum();
    assert!(kinds.get("unknown").is_none_or(|unknown| unknown * 200 <= cases), "too many unknown");
    for rule in ["legal", "Premises", "Coverage", "Faults", "Races", "Values"] {
        let is_seen = |storage| kinds.contains_key(&format!("{rule}{storage}"));
        assert!(cases < 1000 || is_seen("") && is_seen(", new storage"), "no case of {rule}");
    }
}
