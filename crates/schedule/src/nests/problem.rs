//! A skeleton with its dependences: which statements belong together, and which loops are free.

use std::rc::Rc;

use itertools::Itertools;
use jscop_isl::Result;
use jscop_model::{Dependence, Machine, Scop, Split, Tree};
use jscop_schema::Processor;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use crate::nests::edges::{Edge, Link, edges, links};
use crate::nests::privatize::{self, Temporary};
use crate::nests::skeleton::{Member, Seat, Skeleton};
use crate::profile::pattern::Pattern;
use crate::profile::sample::Sample;

#[derive(Clone)]
pub(crate) struct Problem {
    /// The original, with the parts and copies that steps have added.
    pub scop: Rc<Scop>,
    pub dependences: Rc<[Dependence]>,
    /// For each statement, the original's that it is or is a part of. `None` for a copy.
    pub wholes: Vec<Option<usize>>,
    /// The steps that led here from the order that was given.
    pub history: Vec<Taken>,
    /// The sizes that the extents and strides are for.
    pub sample: Rc<Sample>,
    pub machine: Machine,
    /// Whether accesses may move to packed and private copies.
    pub may_copy: bool,
    pub skeleton: Skeleton,
    pub temporaries: Vec<Temporary>,
    links: Vec<Link>,
    /// Without those that giving the temporaries more copies removes.
    edges: Vec<Edge>,
    all_edges: Vec<Edge>,
}

/// A step as a script has it, and as people are told of it.
#[derive(Clone)]
pub(crate) struct Taken {
    pub step: String,
    pub note: String,
}

impl Problem {
    /// `None` unless the order is one of plain loop nests.
    pub fn of(
        scop: &Scop,
        dependences: &[Dependence],
        order: &Tree,
        sample: Sample,
    ) -> Result<Option<Self>> {
        let skeleton = Skeleton::new(scop, order, &sample)?;
        skeleton.map(|own| Self::new(scop, dependences, own, sample, !scop.is_stock())).transpose()
    }

    pub fn new(
        scop: &Scop,
        dependences: &[Dependence],
        skeleton: Skeleton,
        sample: Sample,
        may_copy: bool,
    ) -> Result<Self> {
        let (history, temporaries, links, edges, all_edges) = Default::default();
        let bare = Self {
            scop: Rc::new(scop.clone()),
            dependences: dependences.into(),
            wholes: (0..scop.statements().len()).map(Some).collect(),
            sample: Rc::new(sample),
            machine: scop.machine(),
            skeleton: Skeleton::default(),
            may_copy,
            history,
            temporaries,
            links,
            edges,
            all_edges,
        };
        bare.with_skeleton(skeleton)
    }

    pub fn with_skeleton(self, skeleton: Skeleton) -> Result<Self> {
        let links = links(&skeleton, &self.dependences);
        let all_edges = edges(&skeleton, &links)?;
        let temporaries =
            if self.may_copy { privatize::find(&self.scop, &skeleton)? } else { Vec::new() };
        let is_real = |edge: &&Edge| {
            !temporaries
                .iter()
                .any(|temporary| temporary.array == edge.array && edge.level < temporary.depth)
        };
        let edges = all_edges.iter().filter(is_real).cloned().collect();
        let temporaries =
            temporaries.into_iter().flat_map(|one| by_sides(one, &skeleton)).collect();
        Ok(Self { skeleton, temporaries, links, edges, all_edges, ..self })
    }

    /// The same statements elsewhere. `None` unless their counters tell their instances apart.
    pub fn reseated(mut self, seats: Vec<Seat>, taken: Taken) -> Result<Option<Self>> {
        self.history.push(taken);
        let skeleton =
            Skeleton::seated(&self.scop, seats, self.skeleton.is_reordered, &self.sample)?;
        skeleton.map(|skeleton| self.with_skeleton(skeleton)).transpose()
    }

    /// The same for parts of the statements.
    pub fn in_parts(
        &self,
        (split, seats): (Split, Vec<Seat>),
        taken: Taken,
    ) -> Result<Option<Self>> {
        let dependences = split.dependences(&self.dependences)?.into();
        let wholes = split.wholes.iter().map(|whole| self.wholes[*whole]).collect();
        Self { scop: Rc::new(split.scop), dependences, wholes, ..self.clone() }
            .reseated(seats, taken)
    }

    /// The same loops, as long as they are at other sizes.
    pub fn at(&self, sample: Rc<Sample>) -> Result<Self> {
        Ok(Self { skeleton: self.skeleton.at(&self.scop, &sample)?, sample, ..self.clone() })
    }

    /// For a schedule that runs at no other sizes: each rectangular loop has just its nominal length.
    #[must_use]
    pub fn exact(mut self) -> Self {
        for member in &mut self.skeleton.members {
            for extent in &mut member.extents {
                extent.is_exact |=
                    extent.slides_with.is_none() && extent.middle == (extent.trips as i128 - 1) / 2;
            }
        }
        self
    }

    pub fn on(&self, processor: Option<Processor>) -> Self {
        let mut problem = self.clone();
        problem.machine = self.scop.machine_on(processor);
        problem
    }

    pub fn name(&self, member: usize) -> &str {
        &self.scop.statements()[self.member(member).statement].name
    }

    /// As a script names the members together.
    pub fn group_name(&self, members: &[usize]) -> String {
        members.iter().map(|member| self.name(*member)).join(",")
    }

    pub fn member(&self, position: usize) -> &Member {
        &self.skeleton.members[position]
    }

    /// The members that share the loop at `depth` with this one.
    pub fn nest(&self, member: usize, depth: usize) -> Vec<usize> {
        let shares = |other: &Member| other.shared_loops(self.member(member)) > depth;
        self.skeleton.members.iter().positions(shares).collect()
    }

    /// The temporaries with one cell, whose private copies cost nothing.
    pub fn scalars(&self) -> impl Iterator<Item = &Temporary> {
        self.temporaries.iter().filter(|temporary| temporary.sizes.is_empty())
    }

    /// The member's write, unless that is to a scalar.
    pub fn output(&self, member: usize) -> Option<&Pattern> {
        let is_output =
            |write: &&Pattern| write.is_write && !self.scop.arrays()[write.array].sizes.is_empty();
        self.member(member).patterns.iter().find(is_output)
    }

    /// The links among `members` that remain when their scalars are private.
    pub fn binding_links<'b>(&'b self, members: &'b [usize]) -> impl Iterator<Item = Link> {
        let is_among = |link: &&Link| members.contains(&link.from) && members.contains(&link.to);
        self.links.iter().filter(is_among).map(|link| {
            let scalar = self.scalars().find(|scalar| scalar.array == link.array);
            link.within(scalar.map_or(0, |scalar| scalar.depth))
        })
    }

    /// Whether LLVM finds that each iteration of the members' last loop waits for the one before.
    pub fn waits_as_it_stands(&self, members: &[usize]) -> bool {
        let last = self.member(members[0]).loops.len().saturating_sub(1);
        // It may regroup a reduction to vectorize it, and keeps scalars in registers.
        let is_reduction = |edge: &Edge| edge.from == edge.to && edge.is_reduction;
        let is_scalar = |edge: &Edge| {
            self.scop.arrays()[edge.array].sizes.is_empty() && !self.edges.contains(edge)
        };
        self.all_edges.iter().any(|edge| {
            is_within(edge, members)
                && edge.crosses == [last]
                && !self.follows_text(edge)
                && !is_reduction(edge)
                && !is_scalar(edge)
        })
    }

    /// The edges among `members` that the first `depth` loops leave to be satisfied.
    pub fn open_edges<'b>(
        &'b self,
        members: &'b [usize],
        depth: usize,
    ) -> impl Iterator<Item = &'b Edge> {
        self.edges.iter().filter(move |edge| edge.level >= depth && is_within(edge, members))
    }

    /// The shared loops inside `depth` that no dependence from there on crosses, even through an array
    /// that could be private.
    pub fn loops_free_of_copies(&self, members: &[usize], depth: usize) -> Vec<usize> {
        let is_binding = |edge: &&Edge| {
            edge.level >= depth
                && is_within(edge, members)
                && (self.edges.contains(edge) || self.scalars().all(|own| own.array != edge.array))
        };
        let shared = (depth + 1..).take_while(|inner| self.share_loop(members, *inner));
        let binding = self.all_edges.iter().filter(is_binding).collect_vec();
        shared.filter(|inner| !binding.iter().any(|edge| edge.crosses.contains(inner))).collect()
    }

    pub fn carries(&self, members: &[usize], depth: usize) -> bool {
        self.open_edges(members, depth).any(|edge| edge.crosses.first() == Some(&depth))
    }

    /// Whether the loop at `depth` carries an edge that makes each iteration wait for an earlier one.
    pub fn waits(&self, members: &[usize], depth: usize) -> bool {
        let mut edges = self.open_edges(members, depth);
        edges.any(|edge| edge.crosses.first() == Some(&depth) && !self.follows_text(edge))
    }

    /// Whether the source also comes first in a loop's body, so that LLVM's vectors keep the order.
    fn follows_text(&self, edge: &Edge) -> bool {
        let patterns = &self.member(edge.from).patterns;
        // A read stands for the write of its cell too.
        let is_only_read = || !patterns[edge.accesses[0]].is_written_by(patterns);
        edge.from < edge.to || (edge.from == edge.to && is_only_read())
    }

    pub fn share_loop(&self, members: &[usize], depth: usize) -> bool {
        members
            .iter()
            .all(|member| self.member(*member).shared_loops(self.member(members[0])) > depth)
    }

    pub fn is_perfect(&self, members: &[usize]) -> bool {
        members
            .iter()
            .map(|member| self.member(*member))
            .map(|own| (&own.loops, &own.sides))
            .all_equal()
    }

    /// The loops from `depth` on that no open edge crosses.
    pub fn free_loops(&self, members: &[usize], depth: usize) -> Vec<usize> {
        let is_free = |inner: &usize| {
            !self.open_edges(members, depth).any(|edge| edge.crosses.contains(inner))
        };
        (depth..self.member(members[0]).loops.len()).filter(is_free).collect()
    }

    /// Groups that cannot be split, in an order that the edges allow and that is closest to the text.
    pub fn components(&self, members: &[usize], depth: usize) -> Vec<Vec<usize>> {
        self.components_with_copies(members, depth, depth)
    }

    /// The same, if the temporaries that only the first `copied` loops reuse have a copy for each iteration.
    pub fn components_with_copies(
        &self,
        members: &[usize],
        depth: usize,
        copied: usize,
    ) -> Vec<Vec<usize>> {
        let mut graph = DiGraphMap::<usize, ()>::from_edges(
            self.open_edges(members, depth).map(|edge| (edge.from, edge.to)),
        );
        for member in members {
            graph.add_node(*member);
        }
        // A temporary's users stay together for as long as it lives, so that few copies are needed.
        for temporary in self
            .temporaries
            .iter()
            .filter(|temporary| temporary.depth > copied && members.contains(&temporary.users[0]))
        {
            graph.extend(temporary.users.iter().copied().circular_tuple_windows::<(_, _)>());
        }
        let mut pending = tarjan_scc(&graph)
            .into_iter()
            .map(|component| component.into_iter().sorted().collect_vec())
            .sorted()
            .collect_vec();
        let mut ordered = Vec::new();
        let leads_to = |from: &[usize], to: &[usize]| {
            from != to
                && from.iter().cartesian_product(to).any(|(a, b)| graph.contains_edge(*a, *b))
        };
        while let Some(ready) = pending
            .iter()
            .position(|component| !pending.iter().any(|other| leads_to(other, component)))
        {
            ordered.push(pending.remove(ready));
        }
        ordered
    }
}

fn is_within(edge: &Edge, members: &[usize]) -> bool {
    members.contains(&edge.from) && members.contains(&edge.to)
}

/// Where all users of a scalar were cut alike, each set of their parts gets a scalar of its own.
fn by_sides(temporary: Temporary, skeleton: &Skeleton) -> Vec<Temporary> {
    let sides = |user: &usize| &skeleton.members[*user].sides;
    let is_alike = temporary.users.iter().map(|user| sides(user).len()).all_equal();
    if !is_alike || !temporary.sizes.is_empty() || temporary.last_writes.is_some() {
        return vec![temporary];
    }
    let own = |first: &usize| Temporary {
        users: temporary.users.iter().copied().filter(|user| sides(user) == sides(first)).collect(),
        sizes: Vec::new(),
        last_writes: None,
        ..temporary
    };
    temporary.users.iter().unique_by(|user| sides(user)).map(own).collect()
}
