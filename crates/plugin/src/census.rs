//! Accounts for the source's loops that the pass never meets.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::canonicalize;

use jscop_llvm::{Location, Module, SourcePoint};
use jscop_ops::PluginOptions;

use crate::report::Reporter;

const REMOVED: &str = "LLVM has already removed it: it is unrolled in full, \
    has become a fill, a copy or a formula, or has no effect";
pub(crate) const NOT_OPTIMIZED: &str =
    "the function is not optimized; use -O1 or higher, and no `optnone`";

struct Unreported {
    start: SourcePoint,
    function: String,
    reason: &'static str,
}

thread_local!(static UNREPORTED: RefCell<BTreeMap<Location, Unreported>> = RefCell::default());

/// Notes the loops of the file itself. Those of its headers that go away are not worth a word.
pub(crate) fn take(module: Module, options: &PluginOptions) {
    let mut unreported = BTreeMap::new();
    for function in module.functions() {
        if !(Reporter { function, options }).is_heard() {
            break;
        }
        let reason = if function.has_attribute("optnone") { NOT_OPTIMIZED } else { REMOVED };
        for start in function.blocks().filter_map(|block| block.loop_properties().start()) {
            let location = start.location();
            if canonicalize(&location.file).ok() == canonicalize(function.module_path()).ok() {
                unreported
                    .insert(location, Unreported { start, function: function.name(), reason });
            }
        }
    }
    UNREPORTED.set(unreported);
}

pub(crate) fn strike_off(start: SourcePoint) {
    UNREPORTED.with_borrow_mut(|unreported| unreported.remove(&start.location()));
}

pub(crate) fn report_the_rest(module: Module, options: &PluginOptions) {
    for Unreported { start, function: name, reason } in UNREPORTED.take().into_values() {
        // A remark needs a function, and the loop's own may be gone.
        let functions = module.functions();
        let own = functions.iter().find(|function| function.name() == name);
        if let Some(&function) = own.or(functions.first()) {
            Reporter { function, options }.refused_in(&name, Some(start), None, reason);
        }
    }
}
