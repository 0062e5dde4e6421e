//! How long the loops of a proposal are, and how much work they have, when the sizes are large.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_isl::{Dim, Result, Set};
use jscop_model::{Leaf, Mark, Proposal, Scop, Tree};

use super::conflicts::Counter;
use super::totals::Total;
use super::{Place, group_size, strips};
use crate::profile::extents::extents;
use crate::profile::sample::{Sample, nearest, nominal_parameters};
use crate::profile::work::Work;

/// The length of each loop in nests of 1, 2, 3, 4 and more levels that take about a second.
const LARGE: [i128; 5] = [1 << 24, 1 << 14, 2000, 300, 64];
const LEAST_TOTAL_CYCLES: f64 = 2e7;
const STREAM_SLOTS: f64 = 20.0;
/// A parameter that is nominally less is the side of a window, or is bounded.
const LEAST_SIZE: i128 = 48;
/// Below this, the generated code would not start threads for a loop.
const LEAST_SHARED_CYCLES: f64 = 40_000.0;

pub(super) struct Sizes {
    leaves: Vec<LeafSize>,
    /// The one value of each parameter.
    large: Set,
    sample: Sample,
}

pub(super) struct LeafSize {
    /// Of each loop around the leaf. A vector or jammed loop counts whole groups.
    trips: Vec<f64>,
    /// For each iteration of the innermost of them.
    cycles: f64,
}

/// A node of the tree, over the whole region.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub cycles: f64,
    /// How often the node is entered.
    pub entries: f64,
    /// If it is a loop, its iterations each time.
    pub trips: f64,
}

impl Sizes {
    pub fn new(scop: &Scop, proposal: &Proposal) -> Result<Self> {
        let sample = nominal_parameters(scop)?;
        let mut depths = scop.statements().iter().map(|statement| statement.domain.dim(Dim::Out));
        let mut levels = depths.fold_ok(1, usize::max)?.min(LARGE.len());
        loop {
            let large = large_parameters(scop, &sample, LARGE[levels - 1])?;
            let leaves = Self::at(scop, proposal, &large, &sample)?;
            let cycles: f64 = leaves.iter().map(LeafSize::total).sum();
            if levels == 1 || cycles >= LEAST_TOTAL_CYCLES || large.dim(Dim::Param)? == 0 {
                return Ok(Self { leaves, large, sample });
            }
            // Some loops are short whatever the sizes, so the others are likely to be longer.
            levels -= 1;
        }
    }

    fn at(scop: &Scop, proposal: &Proposal, large: &Set, sample: &Sample) -> Result<Vec<LeafSize>> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(Place::default(), &proposal.order)]);
        while let Some((place, node)) = pending.pop() {
            if let Tree::Leaf(leaf) = node {
                let instances = leaf.instances(&proposal.statements).intersect_params(large);
                let trips = trips(leaf, &instances, &place.marks, sample)?;
                leaves.push(LeafSize { trips, cycles: cycles(scop, proposal, leaf, &place.marks) });
            }
            pending.extend(place.children(node).into_iter().rev());
        }
        Ok(leaves)
    }

    fn inside(&self, place: &Place, node: &Tree) -> &[LeafSize] {
        &self.leaves[place.first_leaf..][..node.leaves().len()]
    }

    pub fn of(&self, place: &Place, node: &Tree) -> Size {
        let (leaves, depth) = (self.inside(place, node), place.depth());
        let most = |of: &dyn Fn(&LeafSize) -> f64| leaves.iter().map(of).fold(0.0, f64::max);
        Size {
            cycles: leaves.iter().map(LeafSize::total).sum(),
            entries: most(&|leaf| leaf.trips[..depth].iter().product()),
            trips: most(&|leaf| leaf.trips.get(depth).copied().unwrap_or(1.0)),
        }
    }

    /// The leaf in the node that has most work.
    pub fn heaviest<'a>(&self, place: &Place, node: &'a Tree) -> (&'a Leaf, &LeafSize) {
        let leaves = node.leaves().into_iter().zip(self.inside(place, node));
        leaves.max_by(|a, b| a.1.total().total_cmp(&b.1.total())).expect("a loop has a leaf")
    }

    /// The iterations that the innermost would have of loops with these counters around the node.
    pub fn trips_with(
        &self,
        proposal: &Proposal,
        place: &Place,
        node: &Tree,
        counters: &[Counter],
    ) -> Result<f64> {
        let leaf = self.heaviest(place, node).0;
        let outer = leaf.times[..place.depth()].iter().cloned();
        let times = outer.chain(counters.iter().map(|counter| counter(leaf))).collect();
        let marks = [&place.marks[..], &vec![None; counters.len()]].concat();
        let instances = leaf.instances(&proposal.statements).intersect_params(&self.large);
        let trips = trips(&Leaf { times, ..leaf.clone() }, &instances, &marks, &self.sample)?;
        Ok(trips[marks.len() - 1])
    }

    /// The size of its buffer.
    pub fn cells(&self, total: &Total) -> Result<f64> {
        let points = total.points.intersect_params(&self.large);
        let side =
            |coordinate| Ok(points.dim_max_val(coordinate).integer()?.unwrap_or(0) as f64 + 1.0);
        total.coordinates().map(side).product()
    }

    /// Parameters outside this set leave the loop at `place` too little work. A product is at most
    /// the power of its factors' mean, which makes that an affine condition.
    pub fn enough_for_threads(
        &self,
        scop: &Scop,
        proposal: &Proposal,
        place: &Place,
    ) -> Result<Option<Set>> {
        let node = place.node(&proposal.order);
        let (leaf, size) = self.heaviest(place, node);
        let iterations = leaf.instances(&proposal.statements).map_by(&leaf.times).range();
        let share = size.total() / self.of(place, node).cycles;
        let (mut volume, mut open) = (LEAST_SHARED_CYCLES * share / size.cycles, Vec::new());
        for depth in place.depth()..leaf.times.len() {
            let (least, most) = Expr::range_of(&iterations, depth)?;
            let length = most - least + 1;
            if length.variables().is_empty() {
                volume /= size.trips[depth];
            } else {
                open.push(length);
            }
        }
        if open.is_empty() {
            return Ok(None);
        }
        let count = open.len() as f64;
        let least = (count * volume.powf(count.recip())) as i128;
        let context = scop.context();
        let when = Cond::at_most(least, open.into_iter().sum::<Expr>()).to_set(&context.space());
        let when = when.gist(context).coalesce();
        Ok((!when.plain_is_universe()?).then_some(when))
    }
}

impl LeafSize {
    fn total(&self) -> f64 {
        self.cycles * self.trips.iter().product::<f64>()
    }
}

/// The nominal parameters, with the sizes raised as far as the context allows.
fn large_parameters(scop: &Scop, sample: &Sample, large: i128) -> Result<Set> {
    let mut point = scop.context().clone();
    for (position, name) in point.space().parameter_names()?.iter().enumerate() {
        let nominal = sample.value_of(&Expr::param(name));
        let wish = if nominal < LEAST_SIZE { nominal } else { nominal.max(large) };
        point = nearest(&point, position, wish)?;
    }
    Ok(point)
}

/// Each parameter of `instances` has one value.
fn trips(leaf: &Leaf, instances: &Set, marks: &[Option<Mark>], any: &Sample) -> Result<Vec<f64>> {
    let groups = leaf.times.iter().zip(marks).map(|(time, mark)| strips(time, group_size(*mark)));
    let iterations = instances.map_by(&groups.collect_vec()).range();
    let iterations = iterations.project_out(Dim::Param, 0, iterations.dim(Dim::Param)?);
    Ok(extents(&iterations, any)?.iter().map(|extent| extent.trips).collect())
}

fn cycles(scop: &Scop, proposal: &Proposal, leaf: &Leaf, marks: &[Option<Mark>]) -> f64 {
    let statement = &proposal.statements[leaf.statement];
    let work = Work::new(statement, scop.machine());
    let has_lanes = marks.iter().any(|mark| matches!(mark, Some(Mark::Vector(_))));
    let lanes = if has_lanes {
        scop.machine().lanes(statement.widest_element(&proposal.arrays))
    } else {
        1
    };
    // With no loop inside the lanes, each vector comes from memory or goes there.
    let streams = matches!(marks.last(), Some(Some(Mark::Vector(_))));
    let traffic = if streams || statement.is_copy { STREAM_SLOTS } else { 0.0 };
    let traffic = if has_lanes { traffic } else { traffic.min(2.0) };
    let slots = (work.slots.vector + 1.0 + traffic) / f64::from(lanes) + work.slots.lane;
    marks.iter().map(|mark| f64::from(group_size(*mark))).product::<f64>() * slots / 2.0
}
