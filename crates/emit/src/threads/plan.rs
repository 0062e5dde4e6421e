//! Which loops can run on threads, and what each thread then needs of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use jscop_detect::{Body, Region, Term, is_known_helper};
use jscop_llvm::{Function, Opcode, Value};
use jscop_loops::{Loop, Node, Place, Program, Register};
use jscop_model::Mark;

use crate::threads::operator::Operator;

/// What is known of a region's threads when it is compiled.
pub(crate) struct Plan<'a> {
    pub region: &'a Region,
    pub program: &'a Program,
    /// The region's instructions that the new code must use a copy of.
    pub copies: &'a HashMap<Value, Value>,
    /// For each of the region's statements, an operation that ties it to the program's own thread.
    pub tied: &'a [Option<Value>],
    /// Whether to use threads however little work there is.
    pub force: bool,
}

/// For each statement, an operation that might give another value on another thread.
pub(crate) fn ties(function: Function, region: &Region) -> Vec<Option<Value>> {
    let is_tied = |operation: &Value| {
        let is_helper = operation.opcode() == Some(Opcode::Call) && is_known_helper(*operation);
        !is_helper && !function.is_alike_on_any_thread(*operation)
    };
    let tie = |body: &Body| body.terms.iter().filter_map(Term::operation).find(is_tied);
    region.bodies.iter().map(tie).collect()
}

impl Plan<'_> {
    /// The arrays that a thread needs a copy of to run iterations of the loop. `None` if the loop
    /// must run in sequence.
    pub fn private_to(&self, inner: &Loop) -> Option<Vec<usize>> {
        if inner.mark != Some(Mark::Parallel) && self.totals(inner).is_none() {
            return None;
        }
        if self.program.origins_in(&inner.body).any(|at| self.tied[at].is_some()) {
            return None;
        }
        let (mut private, all_users) = (Vec::new(), users(&self.program.body));
        for (array, own_users) in users(&inner.body) {
            let scopes = &self.program.private_depths[array];
            if scopes.iter().any(|depth| *depth > inner.depth) {
                // The size of the program's own memory is not known, so it cannot be copied.
                if self.is_in_program(array)
                    || scopes.iter().any(|depth| *depth <= inner.depth)
                    // A value might pass from a thread's copy to a statement outside the loop.
                    || own_users != all_users[&array]
                {
                    return None;
                }
                private.push(array);
            }
        }
        Some(private)
    }

    /// The arrays that a `reduce` loop accumulates in. `None` for any other loop, and if its
    /// chunks cannot have copies of them.
    pub fn totals(&self, inner: &Loop) -> Option<Vec<(usize, Operator)>> {
        let total = |array: usize| {
            let own = self.program.accumulations[array].as_ref()?;
            let operator = Operator::named(&own.operator).filter(|_| !self.is_in_program(array));
            (own.depth == inner.depth).then(|| Some((array, operator?)))
        };
        let is_reducing = inner.mark == Some(Mark::Reduce);
        is_reducing.then(|| {
            written_in(&inner.body, self.program).into_iter().filter_map(total).collect()
        })?
    }

    /// Whether the array is in the program's own memory.
    pub fn is_in_program(&self, array: usize) -> bool {
        let own = self.region.storage.get(&self.program.arrays[array].name);
        own.is_some_and(|own| own.layout.is_some())
    }

    /// The parallel loop that is all there is inside this one.
    pub fn only_loop_in<'n>(&self, outer: &'n Loop) -> Option<&'n Loop> {
        let mut node = &outer.body;
        loop {
            match node {
                Node::For(inner) if [outer.mark, inner.mark].contains(&Some(Mark::Reduce)) => {
                    return None;
                }
                Node::For(inner) => return self.private_to(inner).map(|_| &**inner),
                Node::Hold { .. } => return None,
                _ => {}
            }
            let children = node.children().into_iter();
            node = children.filter(|child| !child.instances().is_empty()).exactly_one().ok()?;
        }
    }

    /// The private arrays of all loops in `node` that can run on threads, if there is any such loop.
    pub fn private_arrays(&self, node: &Node) -> Option<Vec<usize>> {
        let own = if let Node::For(inner) = node { self.private_to(inner) } else { None };
        let inside = node.children().into_iter().filter_map(|child| self.private_arrays(child));
        own.into_iter().chain(inside).reduce(|all, some| [all, some].concat())
    }
}

/// Each statement in `node`, with the array of each of its accesses.
fn accesses(node: &Node, held: &[Register]) -> Vec<(usize, Vec<usize>)> {
    let array = |place: &Place| match place {
        Place::Memory(cell) => cell.array,
        Place::Register { index, .. } => held[*index].cell.array,
        Place::Somewhere(array) => *array,
    };
    match node {
        Node::Hold { registers, body } => accesses(body, registers),
        Node::Run(run) => vec![(run.statement, run.places.iter().map(array).collect())],
        _ => node.children().into_iter().flat_map(|child| accesses(child, held)).collect(),
    }
}

/// The statements in `node` that use each array.
fn users(node: &Node) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    for (statement, arrays) in accesses(node, &[]) {
        for array in arrays {
            found.entry(array).or_default().insert(statement);
        }
    }
    found
}

pub(crate) fn written_in(node: &Node, program: &Program) -> Vec<usize> {
    let written = |(statement, arrays): (usize, Vec<usize>)| {
        let accesses = arrays.into_iter().zip(&program.writes[statement]);
        accesses.filter(|(_, writes)| **writes).map(|(array, _)| array)
    };
    accesses(node, &[]).into_iter().flat_map(written).unique().collect()
}
