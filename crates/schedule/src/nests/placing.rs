//! Places the instances of several statements along one direction of their data, so that strips of
//! it can be run one after another.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::{Expr, Var};

use crate::nests::edges::Link;
use crate::nests::problem::Problem;
use crate::nests::shifts::Gap;

pub(crate) struct Placing {
    /// By member: the member that it moves with, and where its instances lie.
    places: BTreeMap<usize, (usize, Expr)>,
}

/// Whether `value` depends on a loop at `depth` or deeper.
pub(crate) fn moves_from(value: &Expr, depth: usize) -> bool {
    value.mentions(&mut |variable| matches!(variable, Var::Dim(used) if *used >= depth))
}

impl Placing {
    /// `place` says where a member lies by its own accesses, if they tell. Any other member goes
    /// with one that does and is in the same loops, as do all that form one kernel or share a scalar.
    /// The strips are to stand around the loops at `depth`.
    pub fn new(
        problem: &Problem,
        members: &[usize],
        depth: usize,
        place: impl Fn(usize) -> Option<Expr>,
    ) -> Option<Self> {
        let own = members.iter().filter_map(|member| Some((*member, place(*member)?)));
        let own: Vec<_> = own.filter(|(_, place)| place.is_plain()).collect();
        let follow = |&member: &usize| {
            let shared =
                |leader: usize| problem.member(leader).shared_loops(problem.member(member));
            let has_own = own.iter().any(|(leader, _)| *leader == member);
            let is_bound = |leader: usize| {
                problem.is_perfect(&[leader, member])
                    || problem.scalars().any(|scalar| {
                        scalar.users.contains(&leader) && scalar.users.contains(&member)
                    })
            };
            let mut leaders = own.iter().filter(|(leader, place)| {
                !moves_from(place, shared(*leader)) && (!has_own || is_bound(*leader))
            });
            let leader = if has_own {
                leaders.next()
            } else {
                leaders.rev().max_by_key(|(leader, _)| (is_bound(*leader), shared(*leader)))
            };
            Some((member, leader?.clone()))
        };
        let places: BTreeMap<_, _> = members.iter().map(follow).collect::<Option<_>>()?;
        // A private scalar lives within one strip.
        let mut inner = problem.scalars().filter(|scalar| scalar.depth > depth);
        let is_cut = inner.any(|scalar| {
            let mut own = scalar.users.iter().filter_map(|user| places.get(user));
            own.clone().any(|(_, place)| moves_from(place, scalar.depth)) || !own.all_equal()
        });
        (!is_cut).then_some(Self { places })
    }

    pub fn gap(&self, link: &Link) -> Option<Gap> {
        let ((from, source), (to, sink)) = (&self.places[&link.from], &self.places[&link.to]);
        Some(Gap { from: *from, to: *to, advance: link.advance(source, sink).ok()? })
    }

    /// Each member's place plus the offset of the member that it moves with.
    pub fn positions(&self, offset: impl Fn(usize) -> Expr) -> BTreeMap<usize, Expr> {
        let position = |(member, (leader, place)): (&usize, &(usize, Expr))| {
            (*member, place + offset(*leader))
        };
        self.places.iter().map(position).collect()
    }
}
