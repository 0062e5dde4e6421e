//! Other loop nests for a recurrence in which a statement reads what its own sums produce:
//! factorizations, triangular solves and dynamic programs.

use itertools::{Itertools, iproduct};
use jscop_isl::Result;

use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;

/// Whole register tiles of every usual shape.
const BLOCK: u32 = 96;
/// Where the parts within a block have no vectors to fill, and so must be few.
const SHORT_BLOCK: u32 = 32;

/// One to get the rows in order, and one for the loop that sums.
const MAX_TURNS: usize = 2;

/// The statement that sums, and its outermost loop that carries the recurrence.
#[derive(Clone, Copy)]
pub(crate) struct Recurrence {
    pub statement: usize,
    pub depth: usize,
}

impl Problem {
    /// That of the costliest kernel, if it is in one.
    pub fn recurrence(&self, arrangement: &Arrangement) -> Option<Recurrence> {
        arrangement.costliest()?.members.iter().find_map(|&hot| {
            let member = self.member(hot);
            let (loops, write) = (member.loops.len(), member.patterns.last()?);
            (0..loops).find(|depth| !write.moves_with(*depth))?;
            let depth = (0..loops - 1).find(|depth| self.feeds_itself(hot, *depth))?;
            Some(Recurrence { statement: member.statement, depth })
        })
    }

    /// Whether the loop carries a dependence of a cycle through the member, other than between the
    /// updates of one cell.
    fn feeds_itself(&self, hot: usize, depth: usize) -> bool {
        let components = self.components(&self.nest(hot, depth), depth);
        let updated = |member: usize, access: usize| {
            let patterns = &self.member(member).patterns;
            patterns.last().filter(|write| write.is_same_cell(&patterns[access]))
        };
        components.iter().filter(|members| members.contains(&hot)).any(|members| {
            self.open_edges(members, depth).any(|edge| {
                let cells =
                    updated(edge.from, edge.accesses[0]).zip(updated(edge.to, edge.accesses[1]));
                edge.crosses.first() == Some(&depth)
                    && !cells.is_some_and(|(a, b)| a.is_same_cell(b))
            })
        })
    }

    /// Whether a step of the recurrence is a recurrence itself, or runs across the result's rows.
    pub fn has_awkward_steps(&self, Recurrence { statement, depth }: Recurrence) -> bool {
        let hot = self.skeleton.position(statement);
        self.member(hot).patterns.last().is_some_and(|write| {
            let sums_outermost = !write.moves_with(depth) && self.output(hot).is_some();
            !sums_outermost
                && (depth + 1..write.strides.len()).any(|inner| {
                    (write.strides[depth] == 1.0 && write.strides[inner] > 1.0)
                        || self.feeds_itself(hot, inner)
                })
        })
    }

    /// With loops brought outwards until the steps are not awkward, or no more can be.
    pub fn turned(&self, recurrence: Recurrence) -> Result<Option<Self>> {
        let mut turned = None;
        for _ in 0..MAX_TURNS {
            let last: &Self = turned.as_ref().unwrap_or(self);
            let next = last.has_awkward_steps(recurrence).then(|| last.turned_once(recurrence));
            let Some((next, depth)) = next.flatten().transpose()? else { break };
            turned = Some(next);
            if depth > recurrence.depth {
                break;
            }
        }
        Ok(turned)
    }

    /// With an inner loop brought as far out as it can go, and that depth. A loop that sums is tried
    /// first. The one along the result's rows stays inside, to fill vectors.
    fn turned_once(
        &self,
        Recurrence { statement, depth }: Recurrence,
    ) -> Option<Result<(Self, usize)>> {
        let hot = self.skeleton.position(statement);
        let write = self.member(hot).patterns.last()?;
        let loops = write.strides.len();
        let movable = (0..loops).rev().filter(|inner| write.strides[*inner] != 1.0);
        let movable = movable.sorted_by_key(|inner| write.moves_with(*inner));
        iproduct!(depth..loops, movable, [1, -1])
            .filter(|(outer, inner, _)| inner > outer)
            .find_map(|(outer, inner, sign)| {
                let turned = self.pivoted(hot, outer, inner, sign).transpose()?;
                Some(turned.map(|turned| (turned, outer)))
            })
    }

    /// Whether the steps sum, and yet each writes the row and column that it reads.
    fn overwrites_operands(
        &self,
        recurrence @ Recurrence { statement, depth }: Recurrence,
    ) -> bool {
        let hot = self.skeleton.position(statement);
        !self.has_awkward_steps(recurrence)
            && (depth + 1..self.member(hot).loops.len()).any(|inner| self.feeds_itself(hot, inner))
    }

    /// In blocks of steps, or else only cut at each step's own rows.
    pub fn blocked(
        &self,
        recurrence @ Recurrence { statement, depth }: Recurrence,
        in_blocks: bool,
    ) -> Result<Option<Self>> {
        let hot = self.skeleton.position(statement);
        let loops = self.member(hot).loops.len();
        let size = match loops {
            _ if !in_blocks => 1,
            2 => SHORT_BLOCK,
            _ if self.overwrites_operands(recurrence) => SHORT_BLOCK,
            _ => BLOCK,
        };
        let Some(blocked) = self.in_blocks(hot, depth, size)? else { return Ok(None) };
        let hot = blocked.skeleton.position(statement);
        let saved = if in_blocks { blocked.with_saved_rows(hot, depth + 1)? } else { None };
        Ok(Some(saved.unwrap_or(blocked)))
    }
}
