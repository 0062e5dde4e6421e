//! `cut-borders`: where subscripts are clamped or wrap around, the borders become statements of their
//! own. In the interior that remains, the subscripts are plain.
//!
//! ```text
//! for i in 0..n                          for i in 0..n
//!   b[i] = a[max(i - 1, 0)] + a[i]   =>    if i >= 1: b[i] = a[i - 1] + a[i]
//!                                          if i == 0: b[i] = a[0] + a[i]
//! ```

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Dim, Result, Set};

use crate::nests::problem::{Problem, Taken};
use crate::nests::skeleton::{Member, Side};
use crate::orders::parts::Parts;
use crate::profile::pattern::has_choice;
use crate::profile::sample::Sample;

impl Member {
    /// The iterations of the loops that move the result in which some subscript is not in the piece
    /// that it has in the middle. `None` if no subscript has pieces.
    fn border(&self, sample: &Sample) -> Result<Option<Set>> {
        let subscripts =
            self.patterns.iter().flat_map(|pattern| pattern.subscripts.iter().flatten());
        let chosen: Vec<&Expr> =
            subscripts.filter(|subscript| has_choice(subscript)).unique().collect();
        let loops = self.loops.len();
        let moves =
            |depth: &usize| self.patterns.last().is_some_and(|write| write.moves_with(*depth));
        let Some(last) = (0..loops).rfind(moves).filter(|_| !chosen.is_empty()) else {
            return Ok(None);
        };
        let middle = self
            .extents
            .iter()
            .enumerate()
            .fold(sample.of(&self.iterations), |set, (depth, extent)| {
                set.fix(Dim::Out, depth, &extent.middle.into())
            });
        let mut border = self.iterations.space().empty_set();
        for subscript in chosen {
            for (piece, _) in subscript.to_function(&self.iterations.space()).coalesce().pieces()? {
                if piece.is_disjoint(&middle)? {
                    border = border.union(&self.iterations.intersect(&piece));
                }
            }
        }
        Ok(Some(border.project_out(Dim::Out, last + 1, loops - last - 1).remove_divs().coalesce()))
    }
}

impl Problem {
    /// Members that share the loops of a border are cut alike.
    pub fn without_borders(&self) -> Result<Option<Self>> {
        let mut borders = BTreeMap::<&[usize], Set>::new();
        for member in &self.skeleton.members {
            if let Some(border) = member.border(&self.sample)? {
                let loops = &member.loops[..border.dim(Dim::Out)?];
                let all = borders.remove(loops).map_or(border.clone(), |all| all.union(&border));
                borders.insert(loops, all.coalesce());
            }
        }
        // isl may give a set's pieces in another order each time, so they are listed once for all members.
        let sides = |(loops, border): (_, Set)| {
            let edges = border.make_disjoint().basic_sets()?;
            let edges = edges.iter().map(|edge| edge.to_set());
            Ok((loops, [border.complement()].into_iter().chain(edges).collect_vec()))
        };
        let borders: Vec<(&[usize], _)> = borders.into_iter().map(sides).collect::<Result<_>>()?;
        let mut parts = Parts::new(&self.scop);
        for (member, seat) in self.skeleton.members.iter().zip(self.skeleton.seats()) {
            let mut pieces = Vec::new();
            if let Some((loops, sides)) =
                borders.iter().rfind(|(loops, _)| member.loops.starts_with(loops))
            {
                let sets = sides.iter().cloned();
                let instances = |set: Set| {
                    set.add_dims(Dim::Out, member.loops.len() - loops.len())
                        .apply(&member.to_counters.reverse())
                };
                pieces.extend(
                    sets.enumerate().map(|(side, set)| (vec![Side::Border(side)], instances(set))),
                );
            }
            parts.add(seat, pieces)?;
        }
        let taken = Taken { step: "cut-borders".into(), note: "the borders are cut off".into() };
        parts.finish().map_or(Ok(None), |parts| self.in_parts(parts, taken))
    }
}
