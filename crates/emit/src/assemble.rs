//! Puts the checks, the choice of a version and the loops together, in blocks that nothing leads to yet.
//!
//! Only the test of the sizes is in the region's own function, so small sizes do not pay for the
//! registers and the frame of the rest. That is in `FUNCTION.optimized`, which returns whether new
//! loops ran. Where there are several versions, each has a function of its own, `FUNCTION.version`.

use std::collections::HashMap;

use crate::choice::clock::{Clock, Timing};
use crate::choice::versions::{Version, any_when, pick};
use crate::guard::conditions::{Guard, Listener};
use crate::guard::trace::Trace;
use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::ir::vectors::allow_vectors;
use crate::link::Detached;
use crate::loops::nodes::Emitter;
use crate::memory::log::Log;
use crate::memory::storage::Storage;
use crate::statement::last_error::LastError;
use crate::target::runtime::WORD;
use crate::target::{platform, processor};
use crate::threads::plan::{Plan, ties};
use crate::threads::team::Team;
use crate::verify::comparable::why_not_compared;
use crate::{premises, verify};
use jscop_detect::{Escape, Region};
use jscop_llvm::{Block, Builder, Outlined, Part, Predicate, Value};

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Whether the program says if the new loops ran, and whether also which version of them.
    pub trace: bool,
    pub trace_versions: bool,
    /// Whether parallel loops run on threads.
    pub parallel: bool,
    /// Whether they do however little work they have.
    pub force: bool,
    /// Whether the program runs both versions, and aborts if they differ.
    pub verify: bool,
    /// How it chooses between them, if it does and the target allows it.
    pub timing: Option<Timing<'a>>,
}

struct Assembly<'a> {
    builder: &'a Builder,
    region: &'a Region,
    settings: Settings<'a>,
    /// The region's instructions that the new code must use a copy of.
    copies: HashMap<Value, Value>,
    /// A slot for each of the region's escaping values.
    results: Vec<Value>,
    /// With one, the loops run only if it is open.
    log: Option<Log>,
    clock: Option<Clock<'a>>,
}

pub(crate) fn assemble(
    builder: &Builder,
    region: &Region,
    versions: &[Version],
    settings: Settings,
) -> Result<Detached, String> {
    let function = builder.function();
    builder.locate_at(region.anchor);
    let first = builder.block();
    let trace = settings.trace.then(|| Trace::new(function, &region.jscop.name));
    let mut guard = Guard::new(builder, region, trace.map(Listener::Trace));
    let (copies, when) = (std::mem::take(&mut guard.copies), any_when(versions));
    guard.check_sizes(&when);
    let slot = |(original, _): &(Value, Escape)| builder.stack_slot(original.ty(), WORD);
    let results = region.escapes.iter().map(slot).collect();
    let not_compared = why_not_compared(function, region).filter(|_| settings.verify);
    let log = (settings.verify && not_compared.is_none()).then(|| Log::new(builder, region));
    let timing =
        settings.timing.filter(|_| !settings.verify && processor::may_choose(function, region));
    let clock = timing.map(|timing| Clock::new(builder, timing));
    let assembly = Assembly { builder, region, settings, copies, results, log, clock };

    let fallback = guard.fallback();
    let callee = assembly.optimized(&mut guard, versions)?;
    let has_run = builder.call_outlined(&callee, |input| input);
    if !when.is_true() {
        function.mark_as_rare(has_run);
    }
    let last = builder.new_block(c"jscop.optimized");
    builder.branch(has_run, last, fallback);
    builder.move_to(last);
    let Assembly { results, log, clock, .. } = assembly;
    clock.inspect(|clock| clock.stop_after(builder, region));
    if let Some(log) = &log {
        verify::original::run_before(builder, region, log, &callee, &results);
        return Ok(Detached { first, fallback, last, escapes: None });
    }
    if let Some(reason) = not_compared.filter(|_| platform::can_report(function)) {
        let outcome = format!("not compared: {reason}");
        Trace::new(function, &region.jscop.name).report(builder, &outcome);
    }
    let load = |((original, _), slot): (&(Value, Escape), Value)| {
        (*original, builder.load(original.ty(), slot, WORD, None))
    };
    let escapes = Some(region.escapes.iter().zip(results).map(load).collect());
    Ok(Detached { first, fallback, last, escapes })
}

impl Assembly<'_> {
    fn optimized(&self, guard: &mut Guard, versions: &[Version]) -> Result<Outlined, String> {
        let builder = self.builder;
        let part = builder.begin_part();
        let declined = builder.new_block(c"jscop.declined");
        guard.fail_into(declined);
        let position = pick(guard, versions)?;
        self.clock.iter().for_each(|clock| clock.consult(guard, position));
        let refused = builder.new_block(c"jscop.refused");
        guard.fail_into(refused);
        let programs: Vec<_> = versions.iter().map(|version| &version.program).collect();
        premises::order::check(guard, self.region, &programs)?;

        let only = versions.first().filter(|own| versions.len() == 1 && own.processor.is_none());
        match only {
            Some(version) => self.run(guard, version)?,
            None => self.call_one(guard, versions, position)?,
        }
        self.leave(builder.block(), true);
        builder.move_to(refused);
        self.clock.iter().for_each(|clock| clock.cancel(builder));
        builder.jump(declined);
        self.leave(declined, false);
        let callee = self.outline(part, "optimized", only)?;
        callee.function.spare_registers();
        Ok(callee)
    }

    fn call_one(
        &self,
        guard: &mut Guard,
        versions: &[Version],
        position: Value,
    ) -> Result<(), String> {
        let builder = self.builder;
        let (refused, done) = (guard.fallback(), builder.new_block(c"jscop.ran"));
        for (number, version) in versions.iter().enumerate() {
            let [own, next] = [c"jscop.version", c"jscop.next"].map(|name| builder.new_block(name));
            let is_picked =
                builder.compare(Predicate::EQ, position, position.ty().constant(number as i128));
            builder.branch(is_picked, own, next);
            builder.move_to(own);
            let callee = self.version(guard, version)?;
            builder.branch(builder.call_outlined(&callee, |input| input), done, refused);
            builder.move_to(next);
        }
        builder.jump(refused);
        builder.move_to(done);
        Ok(())
    }

    /// A function that returns whether the version found memory for its arrays, and so ran.
    fn version(&self, guard: &mut Guard, version: &Version) -> Result<Outlined, String> {
        let builder = self.builder;
        let (earlier, part) = (builder.outlined_functions().len(), builder.begin_part());
        let refused = builder.new_block(c"jscop.refused");
        guard.fail_into(refused);
        self.run(guard, version)?;
        self.leave(builder.block(), true);
        self.leave(refused, false);
        let callee = self.outline(part, "version", Some(version))?;
        for function in &builder.outlined_functions()[earlier..] {
            version.processor.inspect(|own| processor::widen(*function, *own));
        }
        Ok(callee)
    }

    fn leave(&self, block: Block, has_run: bool) {
        self.builder.move_to(block);
        self.builder.leave(Some(Flow(self.builder).truth(has_run)));
    }

    /// The part has the loops of `version`, if any.
    fn outline(
        &self,
        part: Part,
        purpose: &str,
        version: Option<&Version>,
    ) -> Result<Outlined, String> {
        let builder = self.builder;
        builder.substitute(&self.copies);
        let callee = builder.outline(part, purpose, builder.function().integer(1), &[]);
        platform::check_helpers(callee.function)?;
        if let Some(Version { program, .. }) = version {
            allow_vectors(callee.function, self.region, program.machine, &program.body);
        }
        Ok(callee)
    }

    /// The guard fails if there is no memory for the version's arrays.
    fn run(&self, guard: &mut Guard, version: &Version) -> Result<(), String> {
        let Self { builder, region, settings, ref copies, ref results, ref log, .. } = *self;
        let (program, tied) = (&version.program, &ties(builder.function(), region));
        let plan = &Plan { region, program, copies, tied, force: settings.force };
        let mut arithmetic = Arithmetic::new(builder, guard.parameters());
        let constant = |(size, value)| (size, arithmetic.integer.constant(value));
        arithmetic.variables.extend(program.fixed_sizes().map(constant).collect::<Vec<_>>());
        let private = plan.private_arrays(&program.body).filter(|_| settings.parallel);
        let mut team = private.as_ref().map(|_| Team::new(&arithmetic, plan)).transpose()?;
        let threads = private.as_deref().zip(team.as_mut().map(|team| &mut team.size));
        let mut storage = Storage::new(&arithmetic, guard, region, program, threads)?;
        storage.log.clone_from(log);
        guard.report(&if settings.trace_versions { version.outcome() } else { "optimized".into() });
        let run = || run_loops(arithmetic.clone(), &storage, plan, team, results);
        match log {
            None => run(),
            Some(log) => Flow(builder).when(log.ask(builder, "is_open", &[]), || {
                run();
                verify::difference::abort_on_any(&arithmetic, region, log, results);
            }),
        }
        storage.release(builder);
        Ok(())
    }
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
    let mut emitter = Emitter::new(arithmetic, storage, plan, team, last_error);
    emitter.node(&program.body);
    last_error.inspect(LastError::finish);
    for ((_, escape), slot) in region.escapes.iter().zip(results) {
        let value = match escape {
            Escape::Computed(body) => emitter.compute_once(body),
            Escape::Scalar(name) => storage.final_value(builder, program, name),
        };
        builder.store(value, *slot, WORD, None);
    }
}
