//! Calls of the routines that new code carries with it. Their source is in `runtime/`.

use jscop_llvm::{Architecture, Builder, Predicate, Value};

/// The bytes in each of the integers and pointers that the routines share with the new code.
pub(crate) const WORD: u32 = 8;

/// One of the source files.
#[derive(Clone, Copy)]
pub(crate) enum Runtime {
    Clock,
    LastError,
    Processor,
    Profile,
    Rows,
    Team,
    Trace,
    Verify,
}

macro_rules! bitcode {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".bc"))
    };
}

impl Runtime {
    /// LLVM's verifier sees to it that the arguments fit.
    pub fn call(self, builder: &Builder, routine: &str, arguments: &[Value]) -> Value {
        let bitcode: &[u8] = match (self, builder.function().architecture()) {
            (Self::Clock, _) => bitcode!("clock-x86_64"),
            (Self::Processor, _) => bitcode!("processor-x86_64"),
            (Self::Profile, _) => bitcode!("profile-x86_64"),
            (Self::LastError, _) => bitcode!("last_error-x86_64"),
            (Self::Rows, _) => bitcode!("rows-x86_64"),
            (Self::Team, Architecture::AArch64) => bitcode!("team-aarch64"),
            (Self::Team, _) => bitcode!("team-x86_64"),
            (Self::Trace, _) => bitcode!("trace-x86_64"),
            (Self::Verify, _) => bitcode!("verify-x86_64"),
        };
        builder.call_function(builder.import(bitcode, routine), arguments)
    }

    /// The same for a routine that answers yes or no.
    pub fn ask(self, builder: &Builder, routine: &str, arguments: &[Value]) -> Value {
        let answer = self.call(builder, routine, arguments);
        builder.compare(Predicate::NE, answer, answer.ty().zero())
    }
}

/// The address of an array on the stack with these 64-bit integers.
pub(crate) fn words(builder: &Builder, values: &[Value]) -> Value {
    let long = builder.function().integer(64);
    let array = builder.stack_slot(long.array(values.len() as u64), WORD);
    for (position, value) in (0..).zip(values) {
        builder.store(*value, builder.offset(long, array, long.constant(position)), WORD, None);
    }
    array
}
