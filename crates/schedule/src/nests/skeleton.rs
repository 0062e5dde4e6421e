//! An order as plain loop nests. Everything here is in *loop coordinates*: `Var::Dim(d)` is the
//! counter of the statement's loop at depth `d`.

use std::collections::BTreeMap;

use jscop_expr::{Atom, Cond, Expr, Var, relation};
use jscop_isl::{Map, Result, Set};
use jscop_model::{Leaf, Scop, Statement, Tree};

use crate::profile::extents::{Extent, extents};
use crate::profile::pattern::Pattern;
use crate::profile::sample::Sample;
use crate::profile::work::Work;

#[derive(Clone, Default)]
pub(crate) struct Skeleton {
    /// In the order of the text.
    pub members: Vec<Member>,
    /// Whether it runs the instances in another order than the one that it was made from.
    pub is_reordered: bool,
}

/// Where a statement is to stand. See [`Member`].
#[derive(Clone)]
pub(crate) struct Seat {
    pub statement: usize,
    pub loops: Vec<usize>,
    pub counters: Vec<Expr>,
    pub sides: Vec<Side>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    /// The interior is the first, and then come the pieces of the border.
    Border(usize),
    /// Of a block of steps.
    Before,
    Within,
    After,
}

/// A statement in its loops.
#[derive(Clone)]
pub(crate) struct Member {
    pub statement: usize,
    /// A number for each enclosing loop, outermost first.
    pub loops: Vec<usize>,
    /// Each loop's counter as a function of the instance.
    pub counters: Vec<Expr>,
    /// For a part of a statement: on which side of each cut it lies.
    pub sides: Vec<Side>,
    /// `{ instance -> counters }`
    pub to_counters: Map,
    /// The counters' values.
    pub iterations: Set,
    pub extents: Vec<Extent>,
    pub patterns: Vec<Pattern>,
    pub work: Work,
}

impl Member {
    pub fn shared_loops(&self, other: &Self) -> usize {
        self.loops.iter().zip(&other.loops).take_while(|(a, b)| a == b).count()
    }

    /// `None` unless the counters tell the instances apart.
    fn new(scop: &Scop, seat: Seat, sample: &Sample) -> Result<Option<Self>> {
        let Seat { statement: position, loops, counters, sides } = seat;
        let statement = &scop.statements()[position];
        let to_counters = relation(&statement.domain.space(), None, &counters);
        if !to_counters.intersect_domain(&statement.domain).is_injective()? {
            return Ok(None);
        }
        let (iterations, work) =
            (statement.domain.apply(&to_counters), Work::new(statement, scop.machine()));
        let mut member = Self {
            statement: position,
            loops,
            counters,
            sides,
            to_counters,
            iterations,
            extents: Vec::new(),
            patterns: Vec::new(),
            work,
        };
        member.find_patterns(scop, sample)?;
        Ok(Some(member))
    }

    fn find_patterns(&mut self, scop: &Scop, sample: &Sample) -> Result<()> {
        let domain = &scop.statements()[self.statement].domain;
        // Where the domain fixes a dimension, the counters need not tell it.
        let one_to_one = if self.to_counters.is_injective()? {
            self.to_counters.clone()
        } else {
            self.to_counters.intersect_domain(domain)
        };
        let coordinates = Expr::from_map(&one_to_one.reverse())?;
        let accesses = scop.statements()[self.statement].accesses.iter();
        self.patterns = accesses
            .map(|access| {
                Pattern::new(
                    access,
                    &scop.arrays()[access.array],
                    &coordinates,
                    self.loops.len(),
                    sample,
                )
            })
            .collect::<Result<_>>()?;
        Ok(())
    }

    /// Adds `offset`, a function of outer counters, to one counter. The order stays the same.
    fn skew(&mut self, scop: &Scop, depth: usize, offset: &Expr, sample: &Sample) -> Result<()> {
        let domain = &scop.statements()[self.statement].domain;
        self.counters[depth] = &self.counters[depth] + offset.at(&self.counters);
        self.to_counters = relation(&domain.space(), None, &self.counters);
        self.iterations = domain.apply(&self.to_counters);
        self.find_patterns(scop, sample)
    }
}

impl Skeleton {
    /// `None` unless each statement is in one piece, in affine loops. `sample` fixes the parameters.
    pub fn new(scop: &Scop, order: &Tree, sample: &Sample) -> Result<Option<Self>> {
        let seats = seats_of(order)?;
        let mut statements: Vec<_> = seats.iter().map(|seat| seat.statement).collect();
        statements.sort_unstable();
        if !statements.into_iter().eq(0..scop.statements().len())
            || !seats.iter().flat_map(|seat| &seat.counters).all(Expr::is_plain)
        {
            return Ok(None);
        }
        Self::seated(scop, seats, false, sample)
    }

    /// `None` unless each statement's counters tell its instances apart.
    pub fn seated(
        scop: &Scop,
        seats: Vec<Seat>,
        is_reordered: bool,
        sample: &Sample,
    ) -> Result<Option<Self>> {
        let members = seats.into_iter().map(|seat| Member::new(scop, seat, sample));
        let Some(members) = members.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
        let mut skeleton = Self { members, is_reordered };
        // Blocks are counted by divisions, and the loops in them are already as they should be.
        let is_plain = |member: &Member| member.counters.iter().all(Expr::is_plain);
        for depth in 1..skeleton.depth() {
            for nest in skeleton
                .members
                .chunk_by_mut(|a, b| a.shared_loops(b) > depth)
                .filter(|nest| nest[0].loops.len() > depth && is_plain(&nest[0]))
            {
                if let Some(offset) = natural_offset(nest, depth)? {
                    nest.iter_mut()
                        .try_for_each(|member| member.skew(scop, depth, &offset, sample))?;
                }
            }
        }
        for member in &mut skeleton.members {
            member.extents = extents(&member.iterations, sample)?;
        }
        Ok(Some(skeleton))
    }

    /// With the extents and strides of other sizes.
    pub fn at(&self, scop: &Scop, sample: &Sample) -> Result<Self> {
        let mut skeleton = self.clone();
        for member in &mut skeleton.members {
            member.find_patterns(scop, sample)?;
            member.extents = extents(&member.iterations, sample)?;
        }
        Ok(skeleton)
    }

    pub fn seats(&self) -> Vec<Seat> {
        let seat = |Member { statement, loops, counters, sides, .. }: &Member| Seat {
            statement: *statement,
            loops: loops.clone(),
            counters: counters.clone(),
            sides: sides.clone(),
        };
        self.members.iter().map(seat).collect()
    }

    /// A number that no loop has, nor any greater one.
    pub fn unused_loop(&self) -> usize {
        self.members.iter().flat_map(|member| &member.loops).max().map_or(0, |last| last + 1)
    }

    pub fn position(&self, statement: usize) -> usize {
        let position = self.members.iter().position(|member| member.statement == statement);
        position.expect("each statement is a member")
    }

    pub fn depth(&self) -> usize {
        self.members.iter().map(|member| member.loops.len()).max().unwrap_or(0)
    }
}

/// Where each leaf stands.
pub(crate) fn seats_of(order: &Tree) -> Result<Vec<Seat>> {
    let mut leaves = Vec::new();
    number_loops(order, &mut Vec::new(), &mut 0, &mut leaves);
    let seat = |(leaf, loops): (&Leaf, Vec<usize>)| {
        let counters = leaf.times.iter().map(Expr::from_function).collect::<Result<_>>()?;
        Ok(Seat { statement: leaf.statement, loops, counters, sides: Vec::new() })
    };
    leaves.into_iter().map(seat).collect()
}

/// The plain loops that the seats stand for.
pub(crate) fn order_of(seats: &[Seat], statements: &[Statement]) -> Tree {
    fn inside(seats: &[Seat], statements: &[Statement], depth: usize) -> Tree {
        let share_loop = |a: &Seat, b: &Seat| {
            a.loops.get(depth).is_some_and(|own| b.loops.get(depth) == Some(own))
        };
        Tree::sequence(seats.chunk_by(share_loop).map(|nest| match nest {
            [Seat { statement, loops, counters, .. }] if loops.len() == depth => {
                let space = statements[*statement].domain.space();
                let times = counters.iter().map(|counter| counter.to_function(&space)).collect();
                Tree::Leaf(Leaf { statement: *statement, filter: space.universe(), times })
            }
            _ => Tree::looping(None, inside(nest, statements, depth + 1)),
        }))
    }
    inside(seats, statements, 0)
}

fn number_loops<'a>(
    tree: &'a Tree,
    above: &mut Vec<usize>,
    next: &mut usize,
    leaves: &mut Vec<(&'a Leaf, Vec<usize>)>,
) {
    match tree {
        Tree::Leaf(leaf) => leaves.push((leaf, above.clone())),
        Tree::Loop { body, .. } => {
            above.push(*next);
            *next += 1;
            number_loops(body, above, next, leaves);
            above.pop();
        }
        _ => tree.children().iter().for_each(|child| number_loops(child, above, next, leaves)),
    }
}

/// Loops count from zero, so `for (j = i; ...)` gives subscripts `i + j`, which hide what the rows
/// share. This finds the `i` to add to the counter, if the subscripts mostly agree on one.
fn natural_offset(nest: &[Member], depth: usize) -> Result<Option<Expr>> {
    let mut votes = BTreeMap::<Expr, (usize, bool)>::new();
    for pattern in nest.iter().flat_map(|member| &member.patterns) {
        for subscript in pattern.subscripts.iter().flatten() {
            if let Some(sign @ (1 | -1)) = subscript.constant_stride(&Var::Dim(depth)) {
                let outer = subscript.filter(|atoms, _| matches!(atoms.as_slice(), [Atom::Var(Var::Dim(other))] if *other < depth));
                let (count, is_written) = votes.entry(outer * sign).or_default();
                (*count, *is_written) = (*count + 1, *is_written || pattern.is_write);
            }
        }
    }
    let plain = votes.remove(&Expr::default());
    let Some((offset, (count, is_written))) = votes.into_iter().max_by_key(|(_, votes)| *votes)
    else {
        return Ok(None);
    };
    let is_natural = match plain {
        Some((plain, _)) => is_written && count > plain,
        // A window that only slides over what is read has the same length everywhere.
        None => is_written || !has_fixed_length(nest, depth, &offset)?,
    };
    Ok(is_natural.then_some(offset))
}

/// Whether no bound of the loop at `depth` has a counter of `offset` in it.
fn has_fixed_length(nest: &[Member], depth: usize, offset: &Expr) -> Result<bool> {
    let couples = |bound: &Cond| {
        bound.uses(&Var::Dim(depth)) && offset.variables().iter().any(|outer| bound.uses(outer))
    };
    for member in nest {
        if Cond::from_set(&member.iterations)?.conjuncts().iter().any(couples) {
            return Ok(false);
        }
    }
    Ok(true)
}
