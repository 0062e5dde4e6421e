//! An order as plain loop nests. Everything here is in *loop coordinates*: `Var::Dim(d)` is the
//! counter of the statement's loop at depth `d`.

use std::collections::BTreeMap;

use jscop_expr::{Atom, Expr, Var, relation};
use jscop_isl::{Map, Result, Set};
use jscop_model::{Leaf, Scop, Tree};

use crate::extents::{Extent, Sample, extents};
use crate::profile::{Pattern, Work};

pub(crate) struct Skeleton {
    /// In the order of the text.
    pub members: Vec<Member>,
}

/// A statement in its loops.
pub(crate) struct Member {
    pub statement: usize,
    /// A number for each enclosing loop, outermost first.
    pub loops: Vec<usize>,
    /// Each loop's counter as a function of the instance.
    pub counters: Vec<Expr>,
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

    /// `None` unless the counters are affine and tell the instances apart.
    fn new(scop: &Scop, leaf: &Leaf, loops: Vec<usize>, sample: &Sample) -> Result<Option<Self>> {
        let statement = &scop.statements()[leaf.statement];
        let counters = leaf.times.iter().map(Expr::from_function).collect::<Result<Vec<_>>>()?;
        let to_counters = relation(&statement.domain.space(), None, &counters);
        if !counters.iter().all(Expr::is_plain)
            || !to_counters.intersect_domain(&statement.domain).is_injective()?
        {
            return Ok(None);
        }
        let (iterations, work) =
            (statement.domain.apply(&to_counters), Work::new(statement, scop.target()));
        let mut member = Self {
            statement: leaf.statement,
            loops,
            counters,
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
        let mut leaves = Vec::new();
        number_loops(order, &mut Vec::new(), &mut 0, &mut leaves);
        let mut statements: Vec<_> = leaves.iter().map(|(leaf, _)| leaf.statement).collect();
        statements.sort_unstable();
        let members = leaves
            .into_iter()
            .map(|(leaf, loops)| Member::new(scop, leaf, loops, sample))
            .collect::<Result<Option<Vec<_>>>>()?;
        let Some(members) =
            members.filter(|_| statements.into_iter().eq(0..scop.statements().len()))
        else {
            return Ok(None);
        };
        let mut skeleton = Self { members };
        for depth in 1..skeleton.depth() {
            for nest in skeleton
                .members
                .chunk_by_mut(|a, b| a.shared_loops(b) > depth)
                .filter(|nest| nest[0].loops.len() > depth)
            {
                if let Some(offset) = natural_offset(nest, depth) {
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

    pub fn depth(&self) -> usize {
        self.members.iter().map(|member| member.loops.len()).max().unwrap_or(0)
    }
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
fn natural_offset(nest: &[Member], depth: usize) -> Option<Expr> {
    let mut votes = BTreeMap::<Expr, (usize, bool)>::new();
    for pattern in nest.iter().flat_map(|member| &member.patterns) {
        for subscript in pattern.subscripts.iter().flatten() {
            if let Some(sign @ (1 | -1)) =
                subscript.stride(&Var::Dim(depth)).and_then(|stride| stride.as_constant())
            {
                let outer = subscript.filter(|atoms, _| matches!(atoms.as_slice(), [Atom::Var(Var::Dim(other))] if *other < depth));
                let (count, is_written) = votes.entry(outer * sign).or_default();
                (*count, *is_written) = (*count + 1, *is_written || pattern.is_write);
            }
        }
    }
    let plain = votes.remove(&Expr::default());
    let (offset, (count, is_written)) = votes.into_iter().max_by_key(|(_, votes)| *votes)?;
    plain.is_none_or(|(plain, _)| is_written && count > plain).then_some(offset)
}
