//! `order`, `share`, `strips`, `panel` and `time-tile`: what stands around the kernels.

use jscop_model::Error;

use crate::layout::around::Strips;
use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;
use crate::script::draft::Nests;
use crate::script::words::{MAX_TILE, Words};

/// The statements run in the order in which they are named.
pub(in crate::script) fn order(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let members = words.group(&nests.problem)?;
    nests.arrange(&members, words, |_, _, _| Ok(Arrangement::Open(members.clone())))
}

/// The loop stays around the statements, and whatever is arranged within it.
pub(in crate::script) fn share(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let (members, depth) = shared_loop(&nests.problem, words)?;
    let tile = if words.has_more() { words.number("a tile size", 1..=MAX_TILE)? } else { 1 };
    nests.arrange(&members, words, |own, around, words| {
        expect_depth(depth, around.depth(), words)?;
        Ok(Arrangement::shared(own, around, tile, Arrangement::Open(own.to_vec())))
    })
}

pub(in crate::script) fn strips(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let (members, depth) = words.group_loop(&nests.problem)?;
    let rows = words.number("a number of rows", 1..=MAX_TILE)?;
    let groups = nests.problem.components(&members, depth);
    let cause = "these are not nests of two loops over rows that can take turns";
    let strips = nests.problem.row_strips(&groups, depth, rows);
    add(nests, words, &members, strips.ok_or_else(|| words.mistake_in_step(cause))?)
}

pub(in crate::script) fn panel(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let problem = &nests.problem;
    let (members, depth) = shared_loop(problem, words)?;
    let across = words.loop_around(problem, members[0])?;
    if across <= depth || !problem.share_loop(&members, across) {
        return Err(
            words.mistake("this loop must be inside the first, and around all its statements")
        );
    }
    let width = words.number("a width", 1..=MAX_TILE)?;
    let resident = words.takes("packed").then(|| {
        let cause = "the steps update no cells that a buffer could hold";
        problem.resident(&members, depth, across).ok_or_else(|| words.mistake(cause))
    });
    let panels = problem.panels(&members, [depth, across], width, resident.transpose()?);
    add(nests, words, &members, panels)
}

pub(in crate::script) fn time_tile(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let (members, depth) = shared_loop(&nests.problem, words)?;
    let cause = "this loop sweeps over no grid along which the dependences reach only a short way";
    let sweeps = nests.problem.sweeps(&members, depth).ok_or_else(|| words.mistake(cause))?;
    let count = words.number("a number of sweeps", 1..=MAX_TILE)?;
    let side = |can_cut: bool| {
        let side = (!words.takes("all")).then(|| words.number("a side of the box", 1..=MAX_TILE));
        match side.transpose()? {
            Some(_) if !can_cut => {
                Err(words.mistake("the dependences reach too far here; write `all`"))
            }
            side => Ok(side),
        }
    };
    let sides = sweeps.can_cut().map(side).collect::<Result<Vec<_>, _>>()?;
    let strips = sweeps.tiled(count, &sides);
    add(nests, words, &members, strips)
}

fn shared_loop(problem: &Problem, words: &mut Words) -> Result<(Vec<usize>, usize), Error> {
    let (members, depth) = words.group_loop(problem)?;
    if problem.share_loop(&members, depth) {
        return Ok((members, depth));
    }
    Err(words.mistake("these statements are not in one loop"))
}

fn expect_depth(named: usize, shared: usize, words: &Words) -> Result<(), Error> {
    if named == shared {
        return Ok(());
    }
    let cause =
        format!("the loop at depth {shared} is the next to arrange; `share` keeps one as it is");
    Err(words.mistake_in_step(cause))
}

fn add(
    nests: &mut Nests,
    words: &mut Words,
    members: &[usize],
    strips: Strips,
) -> Result<(), Error> {
    nests.arrange(members, words, |own, around, words| {
        expect_depth(strips.loops[0].outside, around.depth(), words)?;
        if !around.takes_strips() {
            return Err(
                words.mistake_in_step("the loops around these statements must not be tiled")
            );
        }
        Ok(Arrangement::Strips(strips.clone(), Box::new(Arrangement::Open(own.to_vec()))))
    })
}
