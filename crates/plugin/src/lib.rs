//! The pass: for each SCoP, get a schedule, check it against a fresh model, and generate code.
//!
//! Whatever goes wrong, a panic included, the function keeps its loops and a remark says why.

mod decide;
mod exchange;
mod report;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use jscop_detect::Region;
use jscop_llvm::{Function, Pass};
use jscop_ops::{Budgets, PLUGIN_OPTIONS, PluginOptions};

use crate::decide::Decision;
use crate::exchange::Folder;
use crate::report::Reporter;

struct Plugin;

jscop_llvm::export_pass!(Plugin);

static OPTIONS: LazyLock<Result<PluginOptions, String>> = LazyLock::new(|| {
    // Panics are reported as warnings, with the function's name.
    std::panic::set_hook(Box::new(|_| {}));
    match std::env::var_os(PLUGIN_OPTIONS).filter(|text| !text.is_empty()) {
        Some(text) => serde_json::from_slice(text.as_encoded_bytes())
            .map_err(|error| format!("{PLUGIN_OPTIONS}: {error}")),
        None => Ok(PluginOptions::default()),
    }
});

impl Pass for Plugin {
    fn run(function: Function) -> bool {
        let options = match &*OPTIONS {
            Ok(options) => options,
            Err(message) => {
                function.diagnose(true, message);
                return false;
            }
        };
        let (reporter, mut is_changed) = (Reporter { function, options }, false);
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| run(&reporter, &mut is_changed))) {
            let message = payload
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(payload.downcast_ref::<&str>().copied());
            reporter.warn(&format!(
                "internal error in {}, whose loops are left as they were: {}",
                function.name(),
                message.unwrap_or("a panic")
            ));
        }
        is_changed
    }
}

fn run(reporter: &Reporter, is_changed: &mut bool) {
    let Reporter { function, options } = *reporter;
    if let Some(reason) = reason_to_skip(function, options) {
        return reporter.refused(function.entry().terminator(), reason);
    }
    let is_exchange = options.export.is_some() || options.import.is_some();
    let only_nests = !is_exchange && !options.force && options.choice.scheduler.is_none();
    let detection =
        jscop_detect::detect(function, Budgets::from(options.budgets).model, only_nests);
    for refusal in detection.refusals.iter().rev() {
        reporter.refused(refusal.at, &refusal.reason);
    }
    let count = detection.regions.len();
    for (position, mut region) in detection.regions.into_iter().enumerate() {
        region.jscop.name = format!("{}.{}", function.name(), count - 1 - position);
        match &options.export {
            Some(folder) => match Folder::new(folder, function).write(&region.jscop) {
                Ok(file) => reporter.exported(&region, file),
                Err(message) => reporter.fail(2, message),
            },
            None => *is_changed |= optimize(reporter, &region),
        }
    }
}

fn reason_to_skip(function: Function, options: &PluginOptions) -> Option<&'static str> {
    if function.has_attribute("strictfp") {
        Some("the function has strict floating-point semantics")
    } else if function.size_of(function.pointer()) != Some(8) {
        Some("the target's pointers are not 64 bits wide")
    } else if !options.force
        && (function.has_attribute("optsize") || function.has_attribute("minsize"))
    {
        Some("the function is optimized for size")
    } else {
        None
    }
}

fn optimize(reporter: &Reporter, region: &Region) -> bool {
    let Reporter { function, options } = *reporter;
    let folder = options.import.as_ref().map(|folder| Folder::new(folder, function));
    let decision = jscop_ops::on_large_stack({
        let jscop = region.jscop.clone();
        || decide::decide(jscop, folder, options)
    });
    match decision
        .unwrap_or_else(|error| Decision::Keep(format!("no thread could be started: {error}")))
    {
        Decision::Replace(program, notes) => {
            match jscop_emit::replace(function, region, &program, options.trace) {
                Ok(()) => {
                    reporter.optimized(region, &program, notes);
                    return true;
                }
                Err(reason) => reporter.left_alone(region, reason),
            }
        }
        Decision::Keep(reason) => reporter.left_alone(region, reason),
        Decision::Fail { status, message } if options.import.is_some() || options.strict => {
            reporter.fail(status, message)
        }
        Decision::Fail { message, .. } => {
            reporter.warn(&format!("{} keeps its loops: {message}", region.jscop.name));
            reporter.left_alone(region, message);
        }
    }
    false
}
