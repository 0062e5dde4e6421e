//! The pass: for each SCoP, get a schedule, check it against a fresh model, and generate code.
//!
//! Whatever goes wrong, a panic included, the function keeps its loops and a remark says why.

mod census;
mod decide;
mod directed;
mod dump;
mod eligibility;
mod exchange;
mod inlining;
mod install;
mod profile;
mod report;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::LazyLock;

use itertools::izip;
use jscop_detect::{Detection, Pragmas, Region, Selection, Settings};
use jscop_llvm::{Function, Module, Pass, Simplifier};
use jscop_ops::{Budgets, Choice, Dispatch, PLUGIN_OPTIONS, PluginOptions, TargetOptions};

use crate::decide::Decision;
use crate::eligibility::reason_to_skip;
use crate::install::install;
use crate::report::Reporter;

struct Plugin;

jscop_llvm::export_pass!(Plugin);

static OPTIONS: LazyLock<Result<PluginOptions, String>> = LazyLock::new(|| {
    // Panics are reported as warnings, with the function's name.
    std::panic::set_hook(Box::new(|_| {}));
    match std::env::var_os(PLUGIN_OPTIONS).filter(|text| !text.is_empty()) {
        Some(text) => serde_json::from_slice::<PluginOptions>(text.as_encoded_bytes())
            .map_err(|error| error.to_string())
            .and_then(|options| options.target.verify().map(|()| options))
            .map_err(|error| format!("{PLUGIN_OPTIONS}: {error}")),
        None => Ok(PluginOptions::default()),
    }
});

impl Pass for Plugin {
    fn start(module: Module) {
        let _ = OPTIONS.as_ref().inspect(|options| census::take(module, options));
    }

    fn prepare(module: Module, simplifier: &Simplifier) -> bool {
        let Ok(options) = &*OPTIONS else { return false };
        let mut is_changed = false;
        for function in module.functions().into_iter().filter(|own| reason_to_skip(*own).is_none())
        {
            let reporter = Reporter { function, options };
            survive(&reporter, || {
                is_changed |=
                    !is_passed_over(&reporter) && inlining::inline(function, simplifier, options);
            });
        }
        is_changed
    }

    fn run(function: Function) -> bool {
        // Code that we generated only needs the cleaning that follows a change.
        if function.is_outlined() {
            return true;
        }
        let mut is_changed = false;
        match &*OPTIONS {
            Ok(options) => {
                let reporter = Reporter { function, options };
                survive(&reporter, || run(&reporter, &mut is_changed));
            }
            Err(message) => function.diagnose(true, message),
        }
        is_changed
    }

    fn end(module: Module) -> bool {
        let Ok(options) = &*OPTIONS else { return false };
        census::report_the_rest(module, options);
        exchange::report_unused(module, options);
        let mut is_changed = false;
        for function in module.functions() {
            survive(&Reporter { function, options }, || {
                is_changed |= jscop_emit::finish(function);
            });
        }
        is_changed
    }
}

/// Warns of the two things that end work on a function by accident: a panic, and the clock.
fn survive(reporter: &Reporter, work: impl FnOnce()) {
    let timeouts = jscop_ops::timeouts();
    if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        reporter.warn(&format!(
            "internal error in {}, whose loops are left as they were: {}",
            reporter.function.name(),
            message.unwrap_or("a panic")
        ));
    }
    if jscop_ops::timeouts() != timeouts {
        reporter.warn(&format!(
            "the time budget ran out in {}, so its code depends on this machine's speed; \
             `--time-budget 0` lifts that limit",
            reporter.function.name()
        ));
    }
}

fn run(reporter: &Reporter, is_changed: &mut bool) {
    let Reporter { function, options } = *reporter;
    if let Some(reason) = reason_to_skip(function) {
        return reporter.skipped(reason);
    }
    if let Some(layer) = &options.dump {
        return dump::print(reporter, layer, settings(options));
    }
    if is_passed_over(reporter) {
        return reporter.skipped(profile::COLD);
    }
    let detection = jscop_detect::detect(function, settings(options));
    if reporter.is_heard() {
        reporter.refusals(&detection);
    }
    let Detection { mut regions, mut reserves, .. } = detection;
    for (number, (region, reserves)) in regions.iter_mut().zip(&mut reserves).rev().enumerate() {
        prepare(reporter, region, format!("{}.{number}", function.name()));
        for (number, reserve) in reserves.iter_mut().rev().enumerate() {
            prepare(reporter, reserve, format!("{}.{number}", region.jscop.name));
        }
    }
    if options.profile_generate {
        *is_changed = true;
        return profile::record(reporter, &regions);
    }
    let (coldness, files) =
        (profile::apply(reporter, &mut regions), exchange::files(reporter, &regions));
    for (mut region, reserves, file, is_cold) in izip!(regions, reserves, files, coldness) {
        if let Some(folder) = &options.export {
            match exchange::write(folder, function, &region.jscop) {
                Ok(file) => reporter.exported(&region, file),
                Err(message) => reporter.fail(2, message),
            }
            continue;
        }
        if is_cold && file.is_none() && region.pragmas.requests.is_empty() {
            reporter.left_alone(&region, profile::COLD.into());
            continue;
        }
        let is_replaced = optimize(reporter, &mut region, file.as_deref());
        *is_changed |= is_replaced;
        // A comparison needs the original loops as they are.
        if is_replaced && !options.verify {
            reserves.iter().for_each(|reserve| optimize_reserve(reporter, reserve, &region));
        }
    }
}

/// Whether the function is too cold to look at. A file or a pragma may still ask for one of its nests.
fn is_passed_over(reporter: &Reporter) -> bool {
    let Reporter { function, options } = *reporter;
    let has_files =
        options.export.is_some() || options.import.is_some() || options.schedules.is_some();
    !has_files
        && !options.profile_generate
        && profile::is_cold_function(reporter)
        && !jscop_detect::has_requests(function)
}

fn prepare(&Reporter { function, options }: &Reporter, region: &mut Region, name: String) {
    region.jscop.name = name;
    region.jscop.target = region.jscop.target.map(|target| options.target.applied_to(target));
    if dispatches(function, options.target) {
        region.jscop.processors = jscop_emit::wider_processors(function, region);
    }
}

/// It has no file of its own, so the default scheduler takes it. Its loops have been reported already.
fn optimize_reserve(reporter: &Reporter, reserve: &Region, outer: &Region) {
    let options = PluginOptions { choice: Choice::default(), ..reporter.options.clone() };
    let jscop = reserve.jscop.clone();
    if outer.pragmas.requests.is_empty()
        && let Ok(Decision::Replace(mut replacement)) =
            jscop_ops::on_large_stack(|| decide::schedule(jscop, &options))
    {
        replacement.notes.insert(0, format!("it runs where {} does not", outer.jscop.name));
        install(reporter, reserve, replacement);
    }
}

/// Whether to offer the scheduler processors with wider vectors than the target's.
fn dispatches(function: Function, options: TargetOptions) -> bool {
    match options.dispatch {
        Dispatch::Auto => jscop_emit::is_baseline(function) && options.vector_bits.is_none(),
        Dispatch::Off => false,
        Dispatch::Always => true,
    }
}

fn settings(options: &PluginOptions) -> Settings<'_> {
    Settings {
        budget: Budgets::from(options.budgets).model,
        selection: selection(options),
        debug_calls: &options.debug_calls,
        has_threads: options.parallel,
    }
}

/// Single loops are LLVM's, unless the user has asked for more than our own choice of schedule.
fn selection(options: &PluginOptions) -> Selection {
    let is_exchange =
        options.export.is_some() || options.import.is_some() || options.schedules.is_some();
    if is_exchange || options.force || options.choice.scheduler.is_some() {
        Selection::All
    } else if options.parallel {
        Selection::Worthwhile
    } else {
        Selection::Nests
    }
}

fn optimize(reporter: &Reporter, region: &mut Region, file: Option<&Path>) -> bool {
    let options = reporter.options;
    // A file that was made for this nest is the user's later word.
    if file.is_some() {
        region.pragmas = Pragmas::default();
    }
    let directives = directed::directives(region);
    let decide = |file: Option<&Path>| {
        let jscop = region.jscop.clone();
        let work = || match (file, directives.as_slice()) {
            (Some(file), _) => decide::import(jscop, file, options),
            (None, []) => decide::schedule(jscop, options),
            (None, directives) => decide::obey(jscop, directives, options),
        };
        jscop_ops::on_large_stack(work)
            .unwrap_or_else(|error| Decision::Keep(format!("no thread could be started: {error}")))
    };
    let must_succeed = options.import.is_some() || options.strict;
    let decision = match decide(file) {
        Decision::Fail { message, .. } if file.is_some() && !must_succeed => {
            reporter.warn(&format!("a saved schedule is not used: {message}"));
            decide(None)
        }
        decision => decision,
    };
    match decision {
        Decision::Replace(replacement) => return install(reporter, region, replacement),
        Decision::Keep(reason) => reporter.left_alone(region, reason),
        Decision::Fail { status, message } if must_succeed => reporter.fail(status, message),
        Decision::Fail { message, .. } => {
            reporter.warn(&format!("{} keeps its loops: {message}", region.jscop.name));
            reporter.left_alone(region, message);
        }
    }
    false
}
