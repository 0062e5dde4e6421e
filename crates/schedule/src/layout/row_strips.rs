//! `strips`: nests that stream through the same large array take turns, a few of its rows at a time.
//! Each is delayed by as many rows as it needs.
//!
//! ```text
//! for i, j: b[i][j] = f(a[i][j])          for s in 0..n / 8
//! for i, j:                           =>    for i in 8s..8s + 8, j: b[i][j] = f(a[i][j])
//!   c[i][j] = b[i][j] + b[i + 1][j]         for i in 8s - 1..8s + 7, j: c[i][j] = b[i][j] + b[i + 1][j]
//! ```

use itertools::Itertools;
use jscop_expr::Expr;

use crate::layout::around::{Strip, Strips};
use crate::nests::placing::{Placing, moves_from};
use crate::nests::problem::Problem;
use crate::nests::shifts::Shifts;
use crate::profile::pattern::Pattern;

impl Problem {
    /// The member's accesses that never come back to a row of their array, its write first.
    fn streams(&self, member: usize, depth: usize) -> impl Iterator<Item = (usize, &Expr)> {
        let member = self.member(member);
        let is_stream = move |pattern: &&Pattern| {
            member.loops.len() == depth + 2
                && (depth..member.loops.len()).all(|inner| pattern.moves_with(inner))
        };
        member.patterns.iter().rev().filter(is_stream).filter_map(move |pattern| {
            let mut moving = pattern
                .subscripts
                .iter()
                .flatten()
                .filter(|subscript| moves_from(subscript, depth));
            let row = moving.next()?;
            moving.next().map(|_| (pattern.array, row))
        })
    }

    fn streamed_arrays(&self, members: &[usize], depth: usize) -> Vec<usize> {
        let streams = members.iter().flat_map(|member| self.streams(*member, depth));
        streams.map(|(array, _)| array).collect()
    }

    pub fn share_stream(&self, [first, second]: [&[usize]; 2], depth: usize) -> bool {
        let earlier = self.streamed_arrays(first, depth);
        self.streamed_arrays(second, depth).iter().any(|array| earlier.contains(array))
    }

    /// Around the groups, if the dependences allow it.
    pub fn row_strips(&self, groups: &[Vec<usize>], depth: usize, rows: u32) -> Option<Strips> {
        let members = groups.concat().into_iter().sorted().collect_vec();
        if members.iter().any(|member| self.member(*member).loops.len() > depth + 2) {
            return None;
        }
        let placing = Placing::new(self, &members, depth, |member| {
            // Without the constant, strips start where the groups of a jammed loop do.
            self.streams(member, depth).next().map(|(_, row)| row - row.constant_term())
        })?;
        let gaps = self.binding_links(&members).map(|link| placing.gap(&link.within(depth)));
        let shifts = Shifts::find(&gaps.collect::<Option<Vec<_>>>()?)?;
        let positions = placing.positions(|leader| shifts.of(leader).into());
        Some(Strips {
            loops: vec![Strip { outside: depth, width: rows, positions, resident: None }],
            cached: self.shared_streams(groups, depth),
            step: format!("strips {}.{depth} {rows}", self.group_name(&members)),
            purpose: "fused by strips of rows".into(),
        })
    }

    /// The share of the groups' streams that an earlier group has read or written.
    fn shared_streams(&self, groups: &[Vec<usize>], depth: usize) -> f64 {
        let own = |group: &Vec<usize>| self.streamed_arrays(group, depth).into_iter().unique();
        let streams = groups.iter().flat_map(own).collect_vec();
        1.0 - streams.iter().unique().count() as f64 / streams.len().max(1) as f64
    }
}
