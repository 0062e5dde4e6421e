//! Makes the program say which version of a SCoP runs: at first, and whenever that changes.

use jscop_llvm::{Builder, Function, Value};

use crate::target::errno::Errno;
use crate::target::runtime::Runtime;

pub(crate) struct Trace {
    name: String,
    /// A global that holds the number of the last outcome.
    last: Value,
    outcomes: Vec<String>,
}

impl Trace {
    pub fn new(function: Function, name: &str) -> Self {
        Self {
            name: name.into(),
            last: function.new_global(function.integer(32).zero()),
            outcomes: Vec::new(),
        }
    }

    pub fn report(&mut self, builder: &Builder, outcome: &str) {
        let function = builder.function();
        let known = self.outcomes.iter().position(|other| other == outcome);
        let position = known.unwrap_or(self.outcomes.len());
        self.outcomes.extend(known.is_none().then(|| outcome.into()));
        let number = function.integer(32).constant(position as i128 + 1);
        let line = function.new_string(&format!("polly-jscop: {}: {outcome}\n", self.name));
        let say = || Runtime::Trace.call(builder, "say_if_new", &[self.last, number, line]);
        Errno::preserved(builder, say);
    }
}
