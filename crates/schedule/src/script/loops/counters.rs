//! What the steps that move storage need to know of a leaf's loops.

use itertools::Itertools;
use jscop_expr::{Atom, Expr};
use jscop_isl::Result;
use jscop_model::{AccessId, Error, Leaf};

use crate::script::Draft;
use crate::script::words::Words;
use crate::tree::{Loop, counter};

/// The counters of a leaf's loops, as functions of the instance.
pub(super) fn counters(leaf: &Leaf) -> Result<Vec<Expr>> {
    (0..leaf.times.len()).map(|depth| counter(leaf, depth)).collect()
}

/// The size of the tiles, if the loop at depth `tiles` counts tiles of the one at `points`.
pub(super) fn tile_size(leaf: &Leaf, tiles: usize, points: usize) -> Result<Option<u32>> {
    let (outer, inner) = (counter(leaf, tiles)?, counter(leaf, points)?);
    for atom in outer.terms().flat_map(|(atoms, _)| atoms) {
        // isl has its own way of writing a quotient, so the values are compared.
        if let Atom::FloorDiv(_, size) = atom {
            let difference = (inner.floor_div(*size) - &outer).to_function(&leaf.filter.space());
            if leaf.filter.is_subset(&difference.zero())? {
                return Ok(u32::try_from(*size).ok());
            }
        }
    }
    Ok(None)
}

/// The smallest tile of the loop at `points` among the loops above depth `end`.
pub(in crate::script) fn smallest_tile(
    leaf: &Leaf,
    end: usize,
    points: usize,
) -> Result<Option<u32>> {
    let sizes = (0..end).map(|tiles| tile_size(leaf, tiles, points));
    Ok(sizes.collect::<Result<Vec<_>>>()?.into_iter().flatten().min())
}

/// Reads the name of an array, and finds each access to it in the loop, with its leaf.
pub(super) fn accesses_inside(
    Draft { scop, proposal, .. }: &Draft,
    words: &mut Words,
    inside: &Loop,
) -> Result<(usize, Vec<(usize, AccessId)>), Error> {
    if scop.is_stock() {
        return Err(words.mistake_in_step("stock Polly's files cannot change their storage"));
    }
    let (array, leaves) = (words.array(proposal)?, proposal.order.leaves());
    let mut found = Vec::new();
    for leaf in inside.leaves.clone() {
        let statement = leaves[leaf].statement;
        let body = &proposal.statements[statement];
        for position in body.accesses.iter().positions(|access| access.array == array) {
            if leaves.iter().filter(|other| other.statement == statement).count() > 1 {
                return Err(words.mistake(format!("{} is in pieces; split it later", body.name)));
            }
            found.push((leaf, AccessId { statement, position }));
        }
    }
    if found.is_empty() {
        return Err(words.mistake("the loop does not touch this array"));
    }
    Ok((array, found))
}
