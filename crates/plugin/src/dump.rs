//! Prints what one layer of detection finds.

use std::io::Write;

use jscop_detect::Settings;

use crate::report::Reporter;

pub(crate) fn print(reporter: &Reporter, layer: &str, settings: Settings) {
    match jscop_detect::dump(reporter.function, layer, settings) {
        // A reader such as `head` may have gone.
        Ok(text) => drop(std::io::stdout().write_all(text.as_bytes())),
        Err(message) => reporter.fail(2, message),
    }
}
