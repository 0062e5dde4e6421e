//! Makes the program say which version of a SCoP runs: at first, and whenever that changes.

use jscop_llvm::{Builder, Function, Predicate, Value};

use crate::environment::Errno;

const STANDARD_ERROR: i128 = 2;

pub(crate) struct Trace {
    name: String,
    /// A global that holds the number of the last outcome.
    last: Value,
    outcomes: i128,
}

impl Trace {
    pub fn new(function: Function, name: &str) -> Self {
        Self {
            name: name.into(),
            last: function.new_global(function.integer(32).zero()),
            outcomes: 0,
        }
    }

    pub fn report(&mut self, builder: &Builder, outcome: &str) {
        let function = builder.function();
        let int = function.integer(32);
        self.outcomes += 1;
        let number = int.constant(self.outcomes);
        let (print, done) = (builder.new_block(c"jscop.trace"), builder.new_block(c"jscop.traced"));
        builder.branch(
            builder.compare(Predicate::NE, builder.exchange(self.last, number), number),
            print,
            done,
        );
        builder.move_to(print);
        let line = function.new_string(&format!("polly-jscop: {}: {outcome}\n", self.name));
        let arguments = [int.constant(STANDARD_ERROR), function.new_string("%s"), line];
        Errno::preserved(builder, || builder.call(c"dprintf", int, &arguments, 2));
        builder.jump(done);
        builder.move_to(done);
    }
}
