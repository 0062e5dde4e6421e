//! `pivot`: brings an inner loop of a recurrence to the outside.
//!
//! A factorization that is written row by row finishes one cell after another, and each waits for
//! the last. With the loop that it sums over outermost, one step updates many cells at once.
//!
//! ```text
//! for i in 0..n                   for k in 0..n
//!   for k in 0..i             =>    x[k] /= l[k][k]
//!     x[i] -= l[i][k] * x[k]        for i in k + 1..n
//!   x[i] /= l[i][i]                   x[i] -= l[i][k] * x[k]
//! ```

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::Result;
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;

use crate::nests::edges::{Advance, Link};
use crate::nests::problem::{Problem, Taken};
use crate::nests::shifts::{Gap, Shifts};
use crate::nests::skeleton::Seat;

/// Each choice takes a few queries for each dependence.
const MAX_MEMBERS: usize = 12;

/// For each member, the depth of its loop that becomes the outer one.
type Choices = BTreeMap<usize, usize>;

struct Search<'a> {
    problem: &'a Problem,
    depth: usize,
    /// 1, or -1 if the loops are also reversed.
    sign: i128,
    links: Vec<Link>,
}

impl Problem {
    /// The loop of `hot` at `inner`, reversed if `sign` is -1, in the place of the one at `depth`.
    pub fn pivoted(
        &self,
        hot: usize,
        depth: usize,
        inner: usize,
        sign: i128,
    ) -> Result<Option<Self>> {
        let Some(seats) = self.pivot(hot, depth, inner, sign) else { return Ok(None) };
        let (name, reversed) = (self.name(hot), if sign < 0 { " reversed" } else { "" });
        let step = format!("pivot {name}.{depth} {name}.{inner}{reversed}");
        let mut turned = self.clone();
        turned.skeleton.is_reordered = true;
        turned.reseated(seats, Taken { step, note: "an inner loop is brought outwards".into() })
    }

    /// All members, with the loop of `hot` at `inner` moved out to `depth` and one loop of each member
    /// of its component merged with it. `None` if the dependences forbid that.
    fn pivot(&self, hot: usize, depth: usize, inner: usize, sign: i128) -> Option<Vec<Seat>> {
        let nest = self.nest(hot, depth);
        let components = self.components(&nest, depth);
        let component = components.iter().find(|component| component.contains(&hot))?;
        let links = self.binding_links(component).filter(|link| !link.is_reduction);
        let links = links.map(|link| link.within(depth)).collect();
        let search = Search { problem: self, depth, sign, links };
        let (choices, gaps) = search.choose(component, hot, inner)?;

        // Members that chose the same loop stay together. Such units run one after another.
        let unit = |member: usize| search.unit(&choices, member);
        let mut graph = DiGraphMap::<usize, ()>::new();
        component.iter().rev().for_each(|member| _ = graph.add_node(unit(*member)));
        let gaps = gaps.iter().map(|gap| (unit(gap.from), unit(gap.to), gap));
        let unit_gaps = gaps.map(|(from, to, gap)| Gap { from, to, ..*gap }).collect_vec();
        let shifts = Shifts::find(&unit_gaps)?;
        for gap in unit_gaps.iter().filter(|gap| gap.from != gap.to && shifts.slack(gap) == Some(0))
        {
            graph.add_edge(gap.from, gap.to, ());
        }
        let units = toposort(&graph, None).ok()?;

        let mut seats = self.skeleton.seats();
        let unused = self.skeleton.unused_loop();
        let mut moved = Vec::new();
        for (number, members) in components.iter().enumerate() {
            let rank = |member: &&usize| {
                choices
                    .contains_key(member)
                    .then(|| units.iter().position(|u| *u == unit(**member)))
            };
            for &member in members.iter().sorted_by_key(rank) {
                let mut seat = seats[member].clone();
                if let Some(&chosen) = choices.get(&member) {
                    let counter = seat.counters.remove(chosen) * sign + shifts.of(unit(member));
                    seat.counters.insert(depth, counter);
                    seat.loops[depth..=chosen].rotate_right(1);
                    if let Some(first) = seat.loops.get_mut(depth + 1) {
                        *first += unused * (unit(member) + 2);
                    }
                }
                seat.loops[depth] = unused + number;
                moved.push(seat);
            }
        }
        seats.splice(nest[0]..=*nest.last()?, moved);
        Some(seats)
    }
}

impl Search<'_> {
    /// Takes for each member in turn the deepest loop that fits those before it.
    fn choose(&self, members: &[usize], hot: usize, inner: usize) -> Option<(Choices, Vec<Gap>)> {
        let loops = |member: usize| self.problem.member(member).loops.len();
        let (mut choices, mut gaps) = (Choices::new(), Vec::new());
        if members.len() > MAX_MEMBERS {
            return None;
        }
        for &member in members.iter().sorted_by_key(|member| **member != hot) {
            let depths = if member == hot { inner..inner + 1 } else { self.depth..loops(member) };
            let more = depths.rev().find_map(|depth| {
                choices.insert(member, depth);
                self.gaps(&choices, member).filter(|_| self.keeps_scalars(&choices, member))
            });
            gaps.extend(more?);
        }
        Some((choices, gaps))
    }

    /// Those between `member` and the members that have chosen.
    fn gaps(&self, choices: &Choices, member: usize) -> Option<Vec<Gap>> {
        let counter = |member| Some(Expr::dim(*choices.get(&member)?) * self.sign);
        let own = self.links.iter().filter(|link| link.from == member || link.to == member);
        let known = own.filter_map(|link| Some((link, counter(link.from)?, counter(link.to)?)));
        let gap = |(link, source, sink): (&Link, Expr, Expr)| {
            let advance = link.advance(&source, &sink).ok()?;
            let least = if link.from == link.to {
                Advance::AtLeast(0)
            } else {
                Advance::AtLeast(i128::MIN)
            };
            (advance >= least).then_some(Gap { from: link.from, to: link.to, advance })
        };
        known.map(gap).collect()
    }

    /// A scalar's users must all choose the same one of the loops that only reuse it.
    fn keeps_scalars(&self, choices: &Choices, member: usize) -> bool {
        let scalars = self.problem.scalars().filter(|scalar| scalar.depth > self.depth);
        scalars.filter(|scalar| scalar.users.contains(&member)).all(|scalar| {
            choices[&member] < scalar.depth
                && scalar.users.iter().filter_map(|user| choices.get(user)).all_equal()
        })
    }

    /// The first member that chose the same loop.
    fn unit(&self, choices: &Choices, member: usize) -> usize {
        let chosen = |member: usize| &self.problem.member(member).loops[..=choices[&member]];
        choices.keys().copied().find(|other| chosen(*other) == chosen(member)).unwrap_or(member)
    }
}
