//! The checker and the loop generator against plain enumeration, on seeded random programs.
//!
//! `ENUMERATION_SEEDS=FIRST..END` chooses the cases; a failure names its seed.

mod generate;
mod machine;
mod mutate;
mod oracle;
mod parts;
mod program;
mod replay;
mod run;
mod text;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic;

use jscop_ops::{Analysed, Budgets};
use jscop_schema::{BudgetOptions, Verdict, to_json};

use crate::generate::Chance;
use crate::oracle::Oracle;
use crate::program::Program;

/// The reasons for which a verdict may be unknown. The last is a fault in isl 0.27's coalescing.
const EXCUSES: [&str; 3] = ["ran out", "copies in a row", "dimensionality changed unexpectedly"];

const NEW_STORAGE: &str = ", new storage";
const PARTS: &str = ", parts";

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("ENUMERATION_SEEDS") else { return 0..2500 };
    let (first, end) = text.split_once("..").expect("ENUMERATION_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Panics on any disagreement, and otherwise says what kind of case it was. `cut` is the original
/// in the candidate's parts.
fn compare(original: &Program, cut: &Program, candidate: &Program) -> String {
    let budgets = Budgets::from(BudgetOptions {
        seconds: Some(0),
        check: Some(10_000_000),
        ..Default::default()
    });
    let oracle = Oracle::new(cut, candidate);
    let (own, proposed) = (original.to_jscop(), candidate.to_jscop());
    let storage = if candidate.arrays.len() > original.arrays.len() { NEW_STORAGE } else { "" };
    let parts = if cut.statements.len() > original.statements.len() { PARTS } else { "" };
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
            let loops = jscop_ops::loops(&checked.general, &budgets).unwrap();
            oracle.sizes.iter().for_each(|n| machine::compare(&oracle, &loops.body, *n));
            format!("legal{storage}{parts}")
        }
        Verdict::Illegal { counterexample } => {
            assert!(!oracle.is_legal(), "refused, though legal: {counterexample}");
            assert!(
                replay::is_confirmed(&oracle, &counterexample),
                "no such fault: {counterexample}"
            );
            format!("{:?}{storage}{parts}", counterexample.rule)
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
        let mut cut = original.clone();
        if rng.percent(20) {
            (0..rng.u8(1..3)).for_each(|_| parts::cut(&mut rng, &mut cut));
        }
        let mut candidate = mutate::candidate(&mut rng, &cut);
        if rng.percent(15) {
            parts::miscut(&mut rng, &cut, &mut candidate);
        }
        match panic::catch_unwind(|| compare(&original, &cut, &candidate)) {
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
        let is_seen = |features: &str| kinds.contains_key(&format!("{rule}{features}"));
        let has_parts = is_seen(PARTS) || is_seen(&format!("{NEW_STORAGE}{PARTS}"));
        assert!(
            cases < 1000 || is_seen("") && is_seen(NEW_STORAGE) && has_parts,
            "no case of {rule}"
        );
    }
}
