//! From a loop tree to IR.
//!
//! The new code is built in blocks that nothing leads to. Only when it is complete is it linked in
//! beside the original loops, which stay as they were and run whenever a check fails. All but the
//! test of the sizes is in a function of its own, so small sizes do not pay for its registers and
//! its frame.

mod guard;
mod ir;
mod link;
mod loops;
mod memory;
mod premises;
mod statement;
mod target;
mod threads;
mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jscop_detect::{Definition, Escape, Region};
use jscop_llvm::{Builder, Function, Value};
use jscop_loops::Program;

use crate::guard::conditions::Guard;
use crate::guard::trace::Trace;
use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::ir::vectors::allow_vectors;
use crate::link::Detached;
use crate::loops::nodes::Emitter;
use crate::memory::log::Log;
use crate::memory::storage::Storage;
use crate::statement::last_error::LastError;
use crate::target::errno::Errno;
use crate::target::platform;
use crate::threads::plan::{Plan, ties};
use crate::threads::team::Team;

pub use crate::ir::division::fill_divisions;
pub use crate::target::platform::obstacle;
pub use crate::verify::comparable::why_not_compared;

const RESULT_ALIGNMENT: u32 = 8;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Whether the program says which version ran.
    pub trace: bool,
    /// Whether parallel loops run on threads.
    pub parallel: bool,
    /// Whether they do however little work they have.
    pub force: bool,
    /// Whether the program runs both versions, and aborts if they differ.
    pub verify: bool,
}

/// Why a region keeps its loops.
pub enum Failure {
    /// For a reason that the user can be told.
    Declined(String),
    /// LLVM's verifier has this complaint, which is a fault of ours.
    Invalid(String),
}

impl<Text: Into<String>> From<Text> for Failure {
    fn from(reason: Text) -> Self {
        Self::Declined(reason.into())
    }
}

/// Makes `function` run `program` in the region's place whenever that is safe. After an error or a
/// panic, the function does what it did.
pub fn replace(
    function: Function,
    region: &Region,
    program: &Program,
    settings: Settings,
) -> Result<(), Failure> {
    if !region.suits_target(function) {
        return Err(
            "this target's floating-point results depend on how the code is arranged".into()
        );
    }
    let watches_errno = region.parameters.values().any(|known| *known == Definition::Errno);
    if watches_errno && !Errno::is_known(function) {
        return Err(
            "an array may be errno, whose address is not known; -fno-math-errno would help".into(),
        );
    }
    if region.errno_order.is_some() && !Errno::is_known(function) {
        return Err("the order of the calls decides errno; -fno-math-errno allows any order".into());
    }
    let builder = Builder::new(function);
    let attempt = || {
        let code = build(&builder, region, program, settings)?;
        let verify = |any: &Function| any.verify().map_err(Failure::Invalid);
        builder.new_functions().iter().try_for_each(verify)?;
        link::link(&builder, region, &code);
        // What stays in the function can only be judged where it can be reached.
        verify(&function)
    };
    match catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(Ok(())) => {
            link::settle(builder, region, !program.when.is_true());
            Ok(())
        }
        failure => {
            builder.discard();
            failure.unwrap_or_else(|payload| resume_unwind(payload))
        }
    }
}

fn build(
    builder: &Builder,
    region: &Region,
    program: &Program,
    settings: Settings,
) -> Result<Detached, String> {
    let function = builder.function();
    builder.locate_at(region.anchor);
    let first = builder.block();
    let trace = settings.trace.then(|| Trace::new(function, &region.jscop.name));
    let mut guard = Guard::new(builder, region, trace);
    let copies = std::mem::take(&mut guard.copies);
    guard.check_sizes(program);
    let slot =
        |(original, _): &(Value, Escape)| builder.stack_slot(original.ty(), RESULT_ALIGNMENT);
    let results: Vec<_> = region.escapes.iter().map(slot).collect();

    let not_compared = why_not_compared(function, region).filter(|_| settings.verify);
    let log = (settings.verify && not_compared.is_none()).then(|| Log::new(builder, region));

    let part = builder.begin_part();
    let fallback = guard.new_fallback();
    let tied = &ties(function, region);
    let plan = Plan { region, program, copies: &copies, tied, force: settings.force };
    run_if_safe(builder, guard, &plan, settings.parallel, &results, log.as_ref())?;
    builder.substitute(&copies);
    let callee = builder.outline(part, "optimized", function.integer(1), &[]);
    platform::check_helpers(callee.function)?;
    allow_vectors(callee.function, region, &program.body);
    callee.function.spare_registers();

    let has_run = builder.call_outlined(&callee, |input| input);
    if !program.when.is_true() {
        function.mark_as_rare(has_run);
    }
    let last = builder.new_block(c"jscop.optimized");
    builder.branch(has_run, last, fallback);
    builder.move_to(last);
    if let Some(log) = &log {
        verify::original::run_before(builder, region, log, &callee, &results);
        return Ok(Detached { first, fallback, last, escapes: None });
    }
    if let Some(reason) = not_compared.filter(|_| platform::can_report(function)) {
        let outcome = format!("not compared: {reason}");
        Trace::new(function, &region.jscop.name).report(builder, &outcome);
    }
    let load = |((original, _), slot): (&(Value, Escape), Value)| {
        (*original, builder.load(original.ty(), slot, RESULT_ALIGNMENT, None))
    };
    let escapes = Some(region.escapes.iter().zip(results).map(load).collect());
    Ok(Detached { first, fallback, last, escapes })
}

/// The body of the new function, which returns whether its checks passed and so its loops ran.
/// The region's escaping values go into `results`. With a `log`, the loops run only if it is open.
fn run_if_safe(
    builder: &Builder,
    mut guard: Guard,
    plan: &Plan,
    parallel: bool,
    results: &[Value],
    log: Option<&Log>,
) -> Result<(), String> {
    let Plan { region, program, .. } = *plan;
    premises::order::check(&mut guard, region, program)?;
    let arithmetic = Arithmetic::new(builder, guard.parameters());
    let private = plan.private_arrays(&program.body).filter(|_| parallel);
    let mut team = private.as_ref().map(|_| Team::new(&arithmetic, plan)).transpose()?;
    let threads = private.as_deref().zip(team.as_mut().map(|team| &mut team.size));
    let mut storage = Storage::new(&arithmetic, &mut guard, region, program, threads)?;
    storage.log = log.cloned();
    let refused = guard.finish();
    let run = || run_loops(arithmetic.clone(), &storage, plan, team, results);
    match log {
        None => run(),
        Some(log) => Flow(builder).when(log.ask(builder, "is_open", &[]), || {
            run();
            verify::difference::abort_on_any(&arithmetic, region, log, results);
        }),
    }
    storage.release(builder);
    let truth = builder.function().integer(1);
    builder.leave(Some(truth.constant(1)));
    builder.move_to(refused);
    builder.leave(Some(truth.zero()));
    Ok(())
}

fn run_loops<'a>(
    arithmetic: Arithmetic<'a>,
    storage: &'a Storage,
    plan: &Plan<'a>,
    team: Option<Team<'a>>,
    results: &[Value],
) {
    let (builder, &Plan { region, program, .. }) = (arithmetic.builder, plan);
    let last_error = region.errno_order.as_ref().map(|order| LastError::new(builder, order));
    let mut emitter = Emitter::new(arithmetic, storage, region, program, team, last_error);
    emitter.node(&program.body);
    last_error.inspect(LastError::finish);
    for ((_, escape), slot) in region.escapes.iter().zip(results) {
        let value = match escape {
            Escape::Computed(body) => emitter.compute_once(body),
            Escape::Scalar(name) => storage.final_value(builder, program, name),
        };
        builder.store(value, *slot, RESULT_ALIGNMENT, None);
    }
}
