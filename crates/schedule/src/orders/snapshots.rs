//! `save-rows`: frees the parts outside a block from operands that later steps of the block overwrite.
//! Each step saves its row and column, and those parts read the saved ones.
//!
//! ```text
//! for k in block b                         for k in block b
//!   for i, j outside block b           =>    column[k][..] = d[..][k]; row[k][..] = d[k][..]
//!     d[i][j] min= d[i][k] + d[k][j]         for i, j outside block b
//!                                              d[i][j] min= column[k][i] + row[k][j]
//! ```

use std::rc::Rc;

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Dim, Result};
use jscop_model::{AccessId, Dependence, Proposal, dependences_between};

use crate::copies::buffers::{self, Operand};
use crate::copies::pack::Packing;
use crate::nests::privatize::side;
use crate::nests::problem::{Problem, Taken};
use crate::nests::skeleton::{Seat, Side, order_of};

impl Problem {
    /// The loop of `hot` at `step` is the one over the steps of a block. `None` if nothing needs saving.
    pub fn with_saved_rows(&self, hot: usize, step: usize) -> Result<Option<Self>> {
        let is_outside = |member: usize| {
            let sides = &self.member(member).sides;
            (sides.contains(&Side::Before) || sides.contains(&Side::After))
                && !sides.contains(&Side::Within)
        };
        let nest = self.nest(hot, step);
        let overwritten = self
            .open_edges(&nest, step)
            .filter(|edge| is_outside(edge.from) && !is_outside(edge.to) && edge.level == step)
            .map(|edge| (edge.from, edge.accesses[0]))
            .filter(|(member, access)| {
                let own = &self.member(*member).patterns;
                !own.iter().any(|write| write.is_write && write.is_same_cell(&own[*access]))
                    && !own[*access].is_write
            })
            .unique()
            .collect_vec();
        if overwritten.is_empty() {
            return Ok(None);
        }

        // Within a step the parts run one after another, each just after its copies.
        let (mut proposal, mut seats) = (self.scop.unchanged(), self.skeleton.seats());
        let mut unused = self.skeleton.unused_loop()..;
        let mut moved = Vec::new();
        for component in self.components(&nest, step + 1) {
            for &(member, access) in
                overwritten.iter().filter(|(member, _)| component.contains(member))
            {
                let is_alone =
                    component.len() == 1 && self.open_edges(&component, step + 1).next().is_none();
                let Some(copy) =
                    self.save(&mut proposal, member, access, step)?.filter(|_| is_alone)
                else {
                    return Ok(None);
                };
                let own = unused.by_ref().take(copy.len() - step - 1);
                let loops = seats[member].loops[..=step].iter().copied().chain(own).collect();
                let statement = proposal.statements.len() - 1;
                moved.push(Seat { statement, loops, counters: copy, sides: Vec::new() });
            }
            let own = unused.next();
            for member in component {
                let mut seat = seats[member].clone();
                seat.loops.get_mut(step + 1).zip(own).into_iter().for_each(|(old, new)| *old = new);
                moved.push(seat);
            }
        }
        seats.splice(nest[0]..nest[0] + nest.len(), moved);
        proposal.order = order_of(&seats, &proposal.statements);

        let scop = self.scop.running(proposal);
        let is_copy = |statement| statement >= self.scop.statements().len();
        let is_unmoved = |dependence: &&Dependence| {
            [dependence.source, dependence.sink]
                .iter()
                .all(|id| scop.execution().access(*id).array == dependence.array)
        };
        let mut all = self.dependences.iter().filter(is_unmoved).cloned().collect_vec();
        all.extend(dependences_between(
            &scop,
            |source, sink| Ok(is_copy(source) || is_copy(sink)),
        )?);
        let mut wholes = self.wholes.clone();
        wholes.resize(scop.statements().len(), None);
        let taken = Taken {
            step: format!("save-rows {}.{step}", self.name(hot)),
            note: "each step saves the row and the column that it reads".into(),
        };
        let mut saved = self.clone();
        (saved.scop, saved.dependences, saved.wholes) = (Rc::new(scop), all.into(), wholes);
        saved.reseated(seats, taken)
    }

    /// Adds the copy for one read, and gives its counters.
    fn save(
        &self,
        proposal: &mut Proposal,
        member: usize,
        position: usize,
        step: usize,
    ) -> Result<Option<Vec<Expr>>> {
        let member = self.member(member);
        let pattern = &member.patterns[position];
        let inner = (step + 1..member.loops.len()).filter(|depth| pattern.moves_with(*depth));
        let kept = [step].into_iter().chain(inner).collect_vec();
        let possible = member.iterations.intersect_params(self.scop.context());
        let size = |depth: &usize| match member.extents[*depth].bound {
            Some(bound) => Ok(Some(i128::from(bound).into())),
            None => {
                let later = member.loops.len() - depth - 1;
                let alone = possible.project_out(Dim::Out, depth + 1, later).project_out(
                    Dim::Out,
                    0,
                    *depth,
                );
                side(&alone.remove_divs().simple_hull().to_set(), 0)
            }
        };
        let sizes = kept.iter().map(size).collect::<Result<Option<_>>>()?;
        let (Some(sizes), Some(subscripts)) =
            (sizes, pattern.subscripts.as_ref().filter(|_| pattern.must))
        else {
            return Ok(None);
        };
        let packing = Packing {
            sizes,
            subscripts: kept.iter().copied().map(Expr::dim).collect(),
            loops: kept[1..].iter().map(|depth| (*depth, None)).collect(),
        };
        let operand = Operand {
            readers: vec![(AccessId { statement: member.statement, position }, &member.counters)],
            array: pattern.array,
            subscripts,
            iterations: member.iterations.clone(),
        };
        let times = (0..=step).map(Expr::dim).collect_vec();
        buffers::pack(proposal, &operand, &packing, &times)?;
        Ok(Some((0..step + kept.len()).map(Expr::dim).collect()))
    }
}
