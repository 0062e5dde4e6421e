//! Prints what one layer of detection finds.

use std::io::Write;

use jscop_detect::Selection;
use jscop_ops::Budgets;

use crate::report::Reporter;

pub(crate) fn print(reporter: &Reporter, layer: &str, selection: Selection) {
    let Reporter { function, options } = *reporter;
    let budget = Budgets::from(options.budgets).model;
    match jscop_detect::dump(function, layer, budget, selection, &options.debug_calls) {
        // A reader such as `head` may have gone.
        Ok(text) => drop(std::io::stdout().write_all(text.as_bytes())),
        Err(message) => reporter.fail(2, message),
    }
}
