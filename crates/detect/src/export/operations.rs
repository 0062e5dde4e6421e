//! Counts a statement's operations for the cost model.

use std::collections::{BTreeMap, HashSet};

use jscop_llvm::Value;

use crate::ir::calls::is_square_root;
use crate::ir::instructions::operation_name;
use crate::types::body::{Body, Term};
use crate::types::demand::demands;
use crate::types::order::conditions_first;

type Counts = BTreeMap<String, u32>;

pub(super) fn all(body: &Body) -> Counts {
    count(body.terms.iter().filter_map(name))
}

/// Those that are only needed if a test on data has some outcome.
pub(super) fn guarded(body: &Body) -> Counts {
    let body = conditions_first(body);
    let mut follows_data = Vec::new();
    for term in &body.terms {
        let is_data = matches!(term.bare(), Term::Read(_) | Term::Load { .. } | Term::Carried(_));
        follows_data.push(is_data || term.operands().iter().any(|used| follows_data[*used]));
    }
    let own = body.terms.iter().zip(demands(&body));
    let own = own.filter(|(_, outcomes)| outcomes.iter().any(|(test, _)| follows_data[*test]));
    let is_access = |term: &Term| {
        matches!(term, Term::If { .. }) && (term.writes() || matches!(term.bare(), Term::Read(_)))
    };
    count(
        own.filter_map(
            |(term, _)| if is_access(term) { Some("branch".into()) } else { name(term) },
        ),
    )
}

/// Those whose instructions are among the `earlier` ones.
pub(super) fn repeated(body: &Body, earlier: &HashSet<Value>) -> Counts {
    let is_repeated = |term: &&Term| term.operation().is_some_and(|own| earlier.contains(&own));
    count(body.terms.iter().filter(is_repeated).filter_map(name))
}

fn name(term: &Term) -> Option<String> {
    Some(match term.bare() {
        Term::Enter(_) => "loop".into(),
        Term::Operation { instruction, .. } if is_square_root(*instruction) => "sqrt".into(),
        Term::Operation { instruction, .. } => operation_name(*instruction),
        Term::Select(_) => "select".into(),
        _ => return None,
    })
}

fn count(names: impl Iterator<Item = String>) -> Counts {
    let mut counts = Counts::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}
