//! What the choice of a kernel needs to know of some members and their surroundings.

use itertools::Itertools;
use jscop_expr::Expr;

use crate::cost::nest::USUALLY_TAKEN;
use crate::kernel::group::Group;
use crate::layout::around::Around;
use crate::nests::edges::Advance;
use crate::nests::privatize::Temporary;
use crate::nests::problem::Problem;
use crate::profile::extents::Extent;
use crate::profile::pattern::Pattern;
use crate::profile::work::Work;

/// A typical length of a private array's rows, which are chosen after its users' kernels.
const PRIVATE_ROW: f64 = 256.0;
/// Rows that trail each other further than this spend too long starting and ending.
const MAX_SKEW: i128 = 4;

impl Problem {
    /// The runs of members that share all their loops.
    pub fn bodies(&self) -> Vec<Vec<usize>> {
        let all = (0..self.skeleton.members.len()).collect_vec();
        all.chunk_by(|a, b| self.member(*a).loops == self.member(*b).loops).map(Vec::from).collect()
    }

    /// The cost of the loops as they stand.
    pub fn unchanged_cycles(&self) -> f64 {
        let groups = self.bodies().into_iter().map(|members| self.unchanged(&members));
        groups.map(|group| group.cycles(&group.unmarked())).sum()
    }

    /// Members that share all their loops, as they stand.
    pub fn unchanged(&self, members: &[usize]) -> Group {
        let mut group = self.group(members, &Around::default());
        group.patterns.retain(|pattern| !self.scop.arrays()[pattern.array].sizes.is_empty());
        for pattern in
            group.patterns.iter_mut().filter(|pattern| self.is_spaced_vector(pattern.array))
        {
            (0..pattern.strides.len())
                .for_each(|at| pattern.set_stride(at, pattern.strides[at].min(1.0)));
        }
        Group { ends_parallel: !self.waits_as_it_stands(members), ..group }
    }

    /// Whether it is a vector whose elements are a run-time step apart. That step is mostly 1, for
    /// which LLVM makes a version of the loop.
    fn is_spaced_vector(&self, array: usize) -> bool {
        let mut patterns = self.skeleton.members.iter().flat_map(|member| &member.patterns);
        matches!(self.scop.arrays()[array].sizes.as_slice(), [_, Some(step)] if step.as_constant().is_none())
            && patterns.all(|pattern| {
                pattern.array != array
                    || pattern.subscripts.as_ref().is_some_and(|cell| cell[1].is_parametric())
            })
    }

    pub fn group(&self, members: &[usize], around: &Around) -> Group {
        let depth = around.depth();
        let extents = members.iter().map(|member| self.member(*member).extents.clone());
        let mut extents = extents.reduce(widest).unwrap_or_default();
        let outer = around.loops(members[0], &mut extents);
        let mut parallel = around.tiles.iter().positions(|tile| *tile != Some(1)).collect_vec();
        let own = parallel.iter().copied().chain(depth..extents.len()).collect_vec();
        // The iterations of a tile that carries dependences stay outside the deeper loops.
        let open = parallel.pop_if(|last| self.carries(members, *last)).unwrap_or(depth);
        parallel.extend(self.free_loops(members, open));

        let is_used =
            |temporary: &&Temporary| temporary.users.iter().any(|user| members.contains(user));
        let (in_tile, outside): (Vec<_>, Vec<_>) =
            self.temporaries.iter().filter(is_used).partition(|temporary| temporary.depth > depth);
        let mut patterns = self.patterns(members, &outside, &own);
        for (strip, resident) in
            around.strips.iter().filter_map(|strip| Some((strip, strip.resident.as_ref()?)))
        {
            for pattern in
                patterns.iter_mut().filter(|pattern| pattern.is_same_cell(&resident.cell))
            {
                let strides = resident.strides(strip.width, extents.len()).into_iter().enumerate();
                strides.for_each(|(depth, stride)| pattern.set_stride(depth, stride));
            }
        }
        let waiting =
            own.last().filter(|last| !parallel.contains(last) && self.waits(members, **last));
        let mut work = members
            .iter()
            .map(|member| self.member(*member).work)
            .reduce(Work::and)
            .unwrap_or_default();
        // Only its last operation waits for a sum that nothing else reads.
        let passes_values_on = |last: &usize| {
            let is_written = |array| {
                patterns.iter().any(|w| w.is_write && w.array == array && w.moves_with(*last))
            };
            let mut carried =
                self.open_edges(members, *last).filter(|edge| edge.crosses.first() == Some(last));
            carried.any(|edge| {
                is_written(edge.array)
                    || edge.from != edge.to && patterns.iter().any(|w| is_written(w.array))
            })
        };
        if waiting.is_some_and(passes_values_on) {
            work.latency = work.latency.max(work.chain);
        }
        Group {
            changing: self.changing(members, open),
            patterns,
            work,
            ends_parallel: waiting.is_none(),
            in_tile: in_tile.iter().map(|temporary| temporary.array).collect(),
            in_memory: in_tile
                .iter()
                .filter(|own| !own.sizes.is_empty())
                .map(|own| own.array)
                .collect(),
            private_from: in_tile.iter().map(|own| own.depth).min().unwrap_or(usize::MAX),
            taken: USUALLY_TAKEN,
            may_pack: self.may_copy,
            may_jam: !around.is_jammed,
            cached: around.cached,
            skew: None,
            short: None,
            machine: self.machine,
            extents,
            outer,
            own,
            parallel,
        }
    }

    /// The members' distinct accesses, with the strides that the `private` arrays will have.
    fn patterns(&self, members: &[usize], private: &[&Temporary], own: &[usize]) -> Vec<Pattern> {
        let mut patterns = Vec::<Pattern>::new();
        for pattern in members.iter().flat_map(|member| &self.member(*member).patterns) {
            let mut pattern = pattern.clone();
            if let Some(temporary) = private.iter().find(|private| private.array == pattern.array) {
                // The copies of a scalar are contiguous along the innermost loop that has several.
                let mut stride = if temporary.sizes.is_empty() { 1.0 } else { PRIVATE_ROW };
                for depth in own.iter().rev().filter(|depth| **depth < temporary.depth) {
                    pattern.set_stride(*depth, stride);
                    stride *= PRIVATE_ROW;
                }
            }
            if !patterns
                .iter()
                .any(|other| other.is_same_cell(&pattern) && other.is_write == pattern.is_write)
            {
                let is_neighbour =
                    |depth: &usize| patterns.iter().any(|other| other.is_beside(&pattern, *depth));
                pattern.beside = (0..pattern.strides.len()).rev().find(is_neighbour);
                patterns.push(pattern);
            }
        }
        patterns
    }

    /// The accesses whose cells the members write while they run.
    fn changing(&self, members: &[usize], depth: usize) -> Vec<Pattern> {
        let ends = self
            .open_edges(members, depth)
            .flat_map(|edge| [(edge.from, edge.accesses[0]), (edge.to, edge.accesses[1])]);
        let ends = ends.unique().map(|(member, access)| &self.member(member).patterns[access]);
        let all = members.iter().flat_map(|member| &self.member(*member).patterns);
        ends.chain(all.filter(|pattern| pattern.is_write)).cloned().collect()
    }

    /// If the last two loops both carry dependences: by how many iterations of the inner one each
    /// row must trail the row before, for their steps to be independent.
    pub fn skew(&self, members: &[usize], group: &Group) -> Option<u32> {
        let &[.., rows, last] = group.own.as_slice() else { return None };
        let is_recurrence = !group.ends_parallel && !group.parallel.contains(&rows);
        let moves = |write: &Pattern| write.is_write && write.moves_with(last);
        if !is_recurrence || rows + 1 != last || !group.patterns.iter().any(moves) {
            return None;
        }
        let counter = Expr::dim(last);
        let advances = self
            .binding_links(members)
            .map(|link| link.across(rows).advance(&counter, &counter).ok());
        match advances.min()?? {
            Advance::AtLeast(least) if least > -MAX_SKEW => Some((1 - least).max(0) as u32),
            _ => None,
        }
    }
}

fn widest(a: Vec<Extent>, b: Vec<Extent>) -> Vec<Extent> {
    let both = |(a, b): (Extent, Extent)| Extent {
        trips: a.trips.max(b.trips),
        bound: a.bound.zip(b.bound).map(|(a, b)| a.max(b)),
        is_exact: a.is_exact && b.is_exact,
        is_tied: a.is_tied || b.is_tied,
        slides_with: a.slides_with.or(b.slides_with),
        ..a
    };
    a.into_iter().zip(b).map(both).collect()
}
