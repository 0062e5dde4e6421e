//! A SCoP together with what ties it to the IR.

use std::collections::BTreeMap;

use jscop_llvm::{Block, Function, Loop, Type, Value};
use jscop_schema::Jscop;

use crate::ir::target;
use crate::types::body::{Body, Term};
use crate::types::checks::{Check, Definition, Preliminary, Probe, RowCheck};
use crate::types::layout::{Base, Layout};
use crate::types::pragmas::Pragmas;

pub struct Region {
    /// Without a name, which depends on the function's other regions.
    pub jscop: Jscop,
    /// The edge into the first loop.
    pub entry: (Block, Block),
    /// An edge out of the region. All lead to the same block, and give its phis the same values.
    pub exit: (Block, Block),
    /// These come first, and whatever they repeat counts as a value from before the region.
    pub preliminaries: Vec<Preliminary>,
    pub parameters: BTreeMap<String, Definition>,
    /// To be tested in this order. If all pass, the JSCoP's context holds and its model is true.
    pub checks: Vec<Check>,
    /// To be made next. They are in the order of their blocks.
    pub probes: Vec<Probe>,
    /// One more, to be tested after those.
    pub row_check: Option<RowCheck>,
    /// By the JSCoP's names for them.
    pub storage: BTreeMap<String, Storage>,
    /// One for each of the JSCoP's statements.
    pub bodies: Vec<Body>,
    /// The same, if it matters which call is the last to set `errno`: a number for each loop around
    /// the statement and one for itself, which order the instances together with the counters.
    pub errno_order: Option<Vec<Vec<usize>>>,
    /// The region's values that later code uses.
    pub escapes: Vec<(Value, Escape)>,
    /// The original's stores, fills and copies.
    pub writes: Vec<Write>,
    /// Stack objects whose lives begin or end within the region.
    pub local_objects: Vec<Value>,
    /// An instruction at the source line of the first loop.
    pub anchor: Value,
    /// Each before those inside it.
    pub loops: Vec<Loop>,
    pub pragmas: Pragmas,
}

pub struct Storage {
    pub element: Type,
    /// `None` for a scalar, which has no place in the program's memory.
    pub layout: Option<Layout>,
    /// For each of the layout's buffers, what to call it in a message.
    pub names: Vec<String>,
}

pub struct Write {
    pub instruction: Value,
    /// The first buffer of the array that it writes, unless it chooses among several arrays.
    pub buffer: Option<Value>,
}

pub enum Escape {
    /// It can be computed from values before the region.
    Computed(Body),
    /// It is left in this scalar.
    Scalar(String),
}

impl Region {
    /// Of the statements, the probes and the escaping values.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let computed = self.escapes.iter().filter_map(|(_, escape)| match escape {
            Escape::Computed(body) => Some(body),
            Escape::Scalar(_) => None,
        });
        let tests = self.probes.iter().map(|probe| &probe.test);
        self.bodies.iter().chain(computed).chain(tests).flat_map(|body| &body.terms)
    }

    /// The original's instructions that the new code repeats on values of its own.
    pub fn operations(&self) -> impl Iterator<Item = Value> {
        self.terms().filter_map(Term::operation)
    }

    /// Whether new code for it would compute the same bits on the function's target.
    pub fn suits_target(&self, function: Function) -> bool {
        let computed = self.operations().map(|own| own.operands().into_iter().chain([own]));
        let stored = self.storage.values().map(|storage| storage.element);
        target::has_steady_floats(function)
            || !computed.flatten().map(Value::ty).chain(stored).any(Type::is_float)
    }

    /// The values from before the region that its new code is made of.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Value> {
        let parameters = self.parameters.values().flat_map(|definition| match *definition {
            Definition::Value(value) | Definition::Address(value) => vec![value],
            Definition::Distance(from, to) => vec![from, to],
            Definition::Errno | Definition::Derived(_) => Vec::new(),
        });
        let used = self.terms().filter_map(|term| match *term.bare() {
            Term::Counter { base, .. } => base,
            Term::Outside(value) | Term::Bytes { byte: value, .. } => Some(value),
            _ => None,
        });
        let repeated = self.preliminaries.iter().flat_map(|step| match step {
            Preliminary::Repeat { operands, .. } => operands.as_slice(),
            Preliminary::Expect { condition, .. } => std::slice::from_ref(condition),
        });
        let checked = self.row_check.iter().flat_map(|check| &check.stretches);
        let checked = checked.filter_map(|stretches| match stretches.base {
            Base::Pointer(pointer) => Some(pointer),
            Base::Errno => None,
        });
        parameters.chain(used).chain(repeated.copied()).chain(checked).chain(
            self.storage.values().flat_map(|storage| &storage.layout).flat_map(Layout::inputs),
        )
    }
}
