//! A SCoP together with what ties it to the IR, and the steps that make one.

use std::collections::{BTreeMap, HashSet};

use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Function, Loop, Type, Value};
use jscop_schema::Jscop;

use crate::arrays::Arrays;
use crate::chains::Chain;
use crate::domains::Modeller;
use crate::draft::Variable;
use crate::invariants::is_plain_write;
use crate::names::describe;
use crate::pragmas::Pragmas;
use crate::sites::Sites;
use crate::{
    Base, Body, Layout, Preliminary, Probe, Result, RowCheck, Term, calls, export, floats, memory,
    overlap, pragmas, refuse, row_lengths, rows, scalars, skips, target, tidy, writes,
};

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
    pub writes: Vec<Value>,
    /// Stack objects whose lives begin or end within the region.
    pub local_objects: Vec<Value>,
    /// An instruction at the source line of the first loop.
    pub anchor: Value,
    /// Each before those inside it.
    pub loops: Vec<Loop>,
    pub pragmas: Pragmas,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// An integer, read as signed.
    Value(Value),
    /// A pointer, read as an unsigned integer.
    Address(Value),
    /// The address of this thread's `errno`, likewise.
    Errno,
    /// The bytes from one pointer to another, modulo two to the 64, read as signed.
    Distance(Value, Value),
    /// A product of other parameters.
    Derived(Expr),
}

pub struct Check {
    pub condition: Cond,
    /// What it means when the condition is false, in the source's terms.
    pub failure: String,
}

pub struct Storage {
    pub element: Type,
    /// `None` for a scalar, which has no place in the program's memory.
    pub layout: Option<Layout>,
    /// For each of the layout's buffers, what to call it in a message.
    pub names: Vec<String>,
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

/// `wanted` has values that must be there after the chain, whether or not the IR uses them.
pub(crate) fn model(chain: &Chain, wanted: &HashSet<Value>, is_cautious: bool) -> Result<Region> {
    pragmas::screen(chain)?;
    memory::screen(chain)?;
    floats::screen(chain)?;
    let dense = if is_cautious { skips::assume_none(chain)? } else { None };
    let chain = dense.as_ref().unwrap_or(chain);
    let mut modeller = Modeller::new(chain)?;
    let mut probes = row_lengths::probes(&mut modeller)?;
    let memory = memory::find(&mut modeller)?;
    let (mut arrays, cells) = Arrays::infer(&mut modeller, &memory.touches)?;
    rows::check_certain(&modeller, &memory)?;
    let sites = Sites::new(&modeller);

    let mut statements =
        writes::to_statements(&mut modeller, &sites, &mut arrays, &memory, &cells)?;
    let escapes = statements.escapes(wanted)?;
    let mut drafts = statements.finish()?;

    let tests = skips::test_ahead(&mut modeller, &sites, (&memory, &cells), &drafts)?;
    probes.extend(tests.probes);
    probes.sort_by_key(|probe| chain.blocks.iter().position(|block| *block == probe.block));

    let variables = arrays.variables;
    // Merging drops stores that restore a cell, which only holds if nothing overlaps that cell.
    let errno_call = memory.errno_calls.first().copied();
    let row_check =
        overlap::add_checks(&mut modeller, &drafts, &tests.reads, &variables, errno_call)?;
    let context = &modeller.assumptions.context;
    scalars::merge(&mut drafts, &variables, context)?;
    let mut drafts = tidy::tidy(drafts, context)?;
    if drafts.is_empty() && is_cautious {
        return refuse(chain.entry.1.terminator(), "the loop has no effect");
    }
    skips::bound_idle_iterations(&mut modeller, &drafts)?;
    let jscop = export::to_jscop(&mut modeller, &mut drafts, &variables)?;
    let escape = |(value, source): (Value, Result<Body, usize>)| {
        (
            value,
            source.map_or_else(
                |scalar| Escape::Scalar(variables[scalar].name.clone()),
                Escape::Computed,
            ),
        )
    };
    Ok(Region {
        jscop,
        entry: chain.entry,
        exit: (chain.ends[0], chain.exit.1),
        preliminaries: chain.invariants.preliminaries.clone(),
        parameters: modeller.evaluator.parameters.definitions,
        checks: modeller.assumptions.checks,
        probes,
        row_check,
        escapes: escapes.into_iter().map(escape).collect(),
        storage: variables
            .into_iter()
            .map(|variable| {
                let buffers = variable.layout.iter().flat_map(|layout| &layout.root.buffers);
                let names = buffers.map(|buffer| describe(*buffer)).collect();
                let Variable { name, element, layout, .. } = variable;
                (name, Storage { element, layout, names })
            })
            .collect(),
        loops: chain.headed_loops().collect(),
        pragmas: pragmas::read(chain, drafts.iter().map(|draft| &draft.body)),
        errno_order: calls::errno_order(&memory.errno_calls, &drafts),
        bodies: drafts.into_iter().map(|draft| draft.body).collect(),
        anchor: chain.entry_and_latch(chain.loops(chain.entry.1)[0]).1.terminator(),
        writes: chain.instructions().filter(|step| is_plain_write(*step)).collect(),
        local_objects: memory.local_objects,
    })
}
