//! The steps that might apply to a loop, with usual arguments.

use itertools::Itertools;
use jscop_model::{Error, Proposal};
use jscop_schema::Invalid;

use super::words::Words;
use crate::tree::Loop;

/// Some may not apply, and some that do may be illegal: trying them tells.
pub fn suggest(proposal: &Proposal, name: &str) -> Result<Vec<String>, Error> {
    let chosen = Words::new(name, std::iter::once(0..name.len()).collect())
        .first_loop(proposal)
        .map_err(|error| match error {
            Error::Invalid(invalid) => Invalid::new("/loop", invalid.cause).into(),
            other => other,
        })?;
    let (order, name) = (&proposal.order, chosen.name(proposal));
    let all = (0..order.leaves().len()).flat_map(|leaf| Loop::chain(order, leaf));
    let all = all.unique_by(|other| (other.depth, other.leaves.start)).collect_vec();

    let deepest = order.leaves()[chosen.leaf].times.len() - chosen.depth;
    let mut steps =
        (1..=deepest).map(|loops| format!("tile {name}{}", " 32".repeat(loops))).collect_vec();
    for other in all.iter().filter(|other| other.encloses(&chosen) || chosen.encloses(other)) {
        let other = other.name(proposal);
        steps.extend([format!("interchange {name} {other}"), format!("skew {name} {other} 1")]);
    }
    let peers = all.iter().filter(|other| other.depth == chosen.depth);
    for (a, b) in peers.tuple_windows() {
        if a.leaves == chosen.leaves || b.leaves == chosen.leaves {
            steps.push(format!("fuse {} {}", a.name(proposal), b.name(proposal)));
        }
    }
    for (step, argument) in [
        ("reverse", ""),
        ("shift", " 1"),
        ("distribute", ""),
        ("split", " 1"),
        ("unroll", " 4"),
        ("unroll-and-jam", " 4"),
        ("vectorize", ""),
        ("parallel", ""),
    ] {
        steps.push(format!("{step} {name}{argument}"));
    }
    let leaves = chosen.leaves_in(order).into_iter();
    let accesses = leaves.flat_map(|leaf| &proposal.statements[leaf.statement].accesses);
    for (array, is_write) in accesses.map(|access| (access.array, access.is_write())).unique() {
        let step = if is_write { "privatize" } else { "pack" };
        steps.push(format!("{step} {name} {}", proposal.arrays[array].name));
    }
    Ok(steps)
}
