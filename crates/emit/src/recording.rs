//! Makes the program record how its original loops run. `runtime/profile.c` keeps the counts.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_detect::Region;
use jscop_expr::Var;
use jscop_llvm::{Block, Builder, Function, Loop, Opcode, Value};

use crate::guard::conditions::{Guard, Listener};
use crate::ir::flow::start_of;
use crate::link::{Detached, update_attributes};
use crate::premises;
use crate::target::errno::Errno;
use crate::target::platform;
use crate::target::runtime::{Runtime, WORD};

/// How many of a loop's sizes are recorded.
pub const MAX_VALUES: usize = 8;
/// The sizes of the records in `runtime/profile.c` in words, and where a visit has its values.
const SITE_WORDS: u64 = 4 + 8 * 9 + 4 * 2 + 4;
const VISIT_WORDS: u64 = 2 + MAX_VALUES as u64;
const FIRST_VALUE: i128 = 2;

pub fn can_record(function: Function) -> bool {
    platform::is_x86_64(function) && platform::can_report(function)
}

struct Recorder<'a> {
    builder: &'a Builder,
    site: Value,
    visit: Value,
}

impl<'a> Recorder<'a> {
    fn new(builder: &'a Builder) -> Self {
        let (function, long) = (builder.function(), builder.function().integer(64));
        let visit = builder.stack_slot(long.array(VISIT_WORDS), WORD);
        let clear = || _ = builder.store(function.pointer().zero(), visit, WORD, None);
        builder.insert_before(visit.next(), clear);
        Self { builder, site: function.new_global(long.array(SITE_WORDS).zero()), visit }
    }

    fn enter(&self, description: &str, value_count: usize) {
        let Self { builder, site, visit } = *self;
        let count = builder.function().integer(64).constant(value_count as i128);
        let arguments = [site, visit, builder.function().new_string(description), count];
        Errno::preserved(builder, || Runtime::Profile.call(builder, "enter_loop", &arguments));
    }

    fn leave_at(&self, block: Block, value_count: usize) {
        let Self { builder, visit, .. } = *self;
        let count = builder.function().integer(64).constant(value_count as i128);
        builder.insert_before(start_of(block), || {
            _ = Runtime::Profile.call(builder, "leave_loop", &[visit, count])
        });
    }

    /// Counts each branch that skips a block, and how often it does not.
    fn count_branches(&self, loops: &[Loop]) {
        let (builder, function) = (self.builder, self.builder.function());
        let long = function.integer(64);
        let is_inside =
            |block: &Block| function.loop_of(*block).is_some_and(|own| loops.contains(&own));
        for block in function.blocks().filter(is_inside).collect_vec() {
            let (Some(condition), &[yes, no]) = (block.condition(), &block.successors()[..]) else {
                continue;
            };
            let leads_to = |from: Block, to| {
                from.successors() == [to] && function.loop_of(from) == function.loop_of(block)
            };
            if !leads_to(yes, no) && !leads_to(no, yes) {
                continue;
            }
            builder.insert_before(block.terminator(), || {
                let is_reversed = condition.ty().constant(leads_to(no, yes).into());
                let is_taken = builder.binary(Opcode::Xor, condition, is_reversed);
                for (word, more) in [builder.cast(Opcode::ZExt, is_taken, long), long.constant(1)]
                    .into_iter()
                    .enumerate()
                {
                    let count = builder.offset(long, self.site, long.constant(word as i128));
                    builder.store(
                        builder.binary(Opcode::Add, builder.load(long, count, WORD, None), more),
                        count,
                        WORD,
                        None,
                    );
                }
            });
        }
    }
}

/// The region's checks, whose failures are counted, and then its original loops. `description` is
/// JSON, and names the `parameters`.
pub(crate) fn region(
    builder: &Builder,
    region: &Region,
    description: &str,
    parameters: &[String],
) -> Result<Detached, String> {
    let (first, long) = (builder.block(), builder.function().integer(64));
    builder.locate_at(region.anchor);
    let recorder = Recorder::new(builder);
    let value = |position: usize| {
        builder.offset(long, recorder.visit, long.constant(FIRST_VALUE + position as i128))
    };
    // The first checks may fail before the sizes are known.
    (0..parameters.len())
        .for_each(|position| _ = builder.store(long.zero(), value(position), WORD, None));
    let mut guard = Guard::new(builder, region, Some(Listener::Profile(recorder.site)));
    let (copies, known) = (std::mem::take(&mut guard.copies), guard.parameters());
    for (position, name) in parameters.iter().enumerate() {
        builder.store(known[&Var::Param(name.as_str().into())], value(position), WORD, None);
    }
    premises::order::check(&mut guard, region, &[])?;
    let (checked, last) = (guard.fallback(), builder.new_block(c"jscop.recorded"));
    builder.jump(checked);
    builder.move_to(checked);
    recorder.enter(description, parameters.len());
    builder.jump(last);
    builder.move_to(last);
    builder.substitute(&copies);
    recorder.leave_at(region.exit.1, parameters.len());
    recorder.count_branches(&region.loops);
    let fallback = builder.new_block(c"jscop.original");
    Ok(Detached { first, fallback, last, escapes: None })
}

/// Only the time of a loop that is no SCoP. This adds no block, so it must come before what does.
pub fn record_loop(function: Function, outer: Loop, description: &str) {
    let is_inside = |block: &Block| {
        std::iter::successors(function.loop_of(*block), |own| own.parent()).contains(&outer)
    };
    let (inside, outside): (Vec<_>, Vec<_>) = function.blocks().partition(is_inside);
    let entries = outside.iter().filter(|block| block.successors().contains(&outer.header()));
    let Ok(before) = entries.exactly_one() else { return };
    let exits = inside.iter().flat_map(|block| block.successors()).unique();
    let (inside, builder) = (inside.iter().collect::<HashSet<_>>(), Builder::new(function));
    let recorder = Recorder::new(&builder);
    builder.insert_before(before.terminator(), || recorder.enter(description, 0));
    exits.filter(|exit| !inside.contains(exit)).for_each(|exit| recorder.leave_at(exit, 0));
    update_attributes(function, &builder.new_functions());
    builder.keep_inserted();
}
