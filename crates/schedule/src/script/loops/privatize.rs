//! `privatize`: each iteration of a loop gets its own copy of an array.
//!
//! Private storage cannot begin inside a vector or jammed loop, nor outlive a distributed one. So
//! for the loops within a tile it begins outside them, with a copy for each offset in the tile.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_model::{AccessId, Error, Mark, Tree};

use super::counters::{accesses_inside, counters, smallest_tile};
use crate::copies::buffers::{self, Expansion};
use crate::nests::privatize::{last_writes, sizes};
use crate::script::Draft;
use crate::script::words::Words;

pub(in crate::script) fn privatize(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let mut chosen = words.first_loop(&draft.proposal)?;
    let (array, users) = accesses_inside(draft, words, &chosen)?;
    let (scop, proposal) = (draft.scop, &mut draft.proposal);
    let user = users[0].0;
    if let Some(Mark::Vector(count @ 2..) | Mark::Jam(count @ 2..)) = chosen.mark
        && smallest_tile(proposal.order.leaves()[user], chosen.depth, chosen.depth)?.is_none()
    {
        chosen.strip_mine(&mut proposal.order, count)?;
        chosen.depth += 1;
    }
    let leaves = proposal.order.leaves();
    let mut spread = Vec::new();
    for depth in (0..=chosen.depth).rev() {
        let Some(tile) = smallest_tile(leaves[user], depth, depth)? else { break };
        spread.insert(0, (depth, tile));
    }

    let touched = |id: &AccessId| proposal.statements[id.statement].touches(id.position).range();
    let cells = users.iter().map(|(_, id)| touched(id)).reduce(|all, some| all.union(&some));
    let cells = cells.expect("the loop touches the array").coalesce();
    let Some(sizes) = sizes(&cells, scop.context())? else {
        return Err(words.mistake("the cells that the loop touches fit no box with affine sides"));
    };
    let last_writes = last_writes(scop, array, &cells, |write| {
        let leaf = users.iter().find(|(_, id)| *id == write).map(|(leaf, _)| leaves[*leaf]);
        Ok(leaf.map(|leaf| leaf.filter.map_by(&leaf.times[..=chosen.depth])))
    })?;
    let counters: Vec<_> = users.iter().map(|(leaf, _)| counters(leaves[*leaf])).try_collect()?;
    let expansion = Expansion {
        users: users.iter().zip(&counters).map(|((_, id), own)| (*id, &own[..])).collect(),
        array,
        sizes: &sizes,
        spread: &spread,
        last_writes: last_writes.as_ref(),
    };
    let outside = chosen.depth + 1 - spread.len();
    let times = (0..outside).map(Expr::dim).collect_vec();
    let (private, keep) = buffers::privatize(proposal, &expansion, &times)?;

    let scope = chosen.at(&proposal.order, outside - 1);
    let body = &mut scope.node(&mut proposal.order).children_mut()[0];
    let parts = Tree::sequence([body.clone()].into_iter().chain(keep));
    *body = Tree::Private { arrays: vec![private], body: Box::new(parts) };
    Ok(())
}
