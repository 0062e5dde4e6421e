//! The candidates that a search has weighed, for people to read.

use std::cell::RefCell;

use itertools::Itertools;

pub(crate) struct Log(Option<RefCell<Vec<String>>>);

impl Log {
    pub fn new(is_kept: bool) -> Self {
        Self(is_kept.then(RefCell::default))
    }

    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    pub fn say(&self, line: impl FnOnce() -> String) {
        if let Some(lines) = &self.0 {
            lines.borrow_mut().push(line());
        }
    }

    /// A candidate for some statements, or for all.
    pub fn add(&self, cycles: f64, steps: impl FnOnce() -> Vec<String>) {
        self.say(|| format!("candidate, {cycles:.2e} cycles: {}", steps().join("; ")));
    }

    pub fn lines(self) -> Vec<String> {
        self.0.map(RefCell::into_inner).unwrap_or_default().into_iter().unique().collect()
    }
}
