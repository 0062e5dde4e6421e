//! Code for a processor with wider vectors than the target's, which gives the target's bits.

use jscop_detect::Region;
use jscop_llvm::{Builder, Flag, Function, Opcode, Predicate, Value};
use jscop_schema::Processor;

use crate::target::platform::{has_libraries, is_x86_64};
use crate::target::runtime::Runtime;

const FEATURES: &str = "target-features";
/// Marks a function that could fuse multiply-adds which its target cannot.
pub(crate) const UNFUSED: &str = "polly-jscop-unfused";

/// What LLVM may use, and the number that `runtime/processor.c` has for a processor with all that.
fn features(processor: Processor) -> (&'static [&'static str], i128) {
    match processor {
        Processor::Avx2 => (&["avx2"], 2),
        Processor::Avx512 => (&["avx512f", "avx512dq", "avx512bw", "avx512vl"], 3),
    }
}

/// Whether the function is for x86-64's first processors, with nothing said of wider vectors.
pub fn is_baseline(function: Function) -> bool {
    function.setting("target-cpu").is_some_and(|cpu| cpu == "x86-64")
        && !function.has_feature("avx")
}

/// Whether the program may read its processor's features and clock, and keep notes on them.
pub(crate) fn may_choose(function: Function, region: &Region) -> bool {
    // LLVM would compile such an operation to other bits in each version.
    let is_open = |step: Value| {
        let is_sum = matches!(step.opcode(), Some(Opcode::FAdd | Opcode::FSub));
        step.has(Flag::Approximate) || is_sum && step.has(Flag::Contractible) && can_fuse(function)
    };
    is_x86_64(function) && has_libraries(function) && !region.operations().any(is_open)
}

pub(crate) fn can_fuse(function: Function) -> bool {
    !function.is_x86() || function.has_feature("fma") || function.has_feature("fma4")
}

/// Those that the region may have versions for, widest first.
pub fn wider_processors(function: Function, region: &Region) -> Vec<Processor> {
    let given = function.setting(FEATURES).unwrap_or_default();
    let forbidden: Vec<_> = given.split(',').filter_map(|own| own.strip_prefix('-')).collect();
    // A processor implies the features of those before it, and clang forbids the dependent ones too.
    let is_allowed = |processor: &Processor| {
        let (own, _) = features(*processor);
        !function.has_feature(own[0]) && !own.iter().any(|name| forbidden.contains(name))
    };
    // Wider processors compute with halves in another way. A vector math library has a routine for
    // each width.
    let is_steady = |step: Value| {
        let is_half = step.ty().is_float() && function.bytes_of(step.ty()) < 4;
        !is_half && !step.callee().is_some_and(|name| function.has_vector_variants(&name))
    };
    let is_free = may_choose(function, region)
        && function.setting("target-cpu").is_some()
        && !function.triple().contains("windows")
        && function.setting("prefer-vector-width").is_none()
        && region.operations().all(is_steady);
    Processor::ALL.into_iter().filter(|own| is_free && is_allowed(own)).collect()
}

/// Which of them the program runs on.
pub(crate) struct Generation(Value);

impl Generation {
    pub fn new(builder: &Builder) -> Self {
        Self(Runtime::Processor.call(builder, "generation", &[]))
    }

    pub fn runs(&self, builder: &Builder, processor: Processor) -> Value {
        builder.compare(Predicate::SGE, self.0, self.0.ty().constant(features(processor).1))
    }
}

/// Has a function of ours compiled for the processor.
pub(crate) fn widen(function: Function, processor: Processor) {
    if !can_fuse(function) && processor == Processor::Avx512 {
        function.set_setting(UNFUSED, "");
    }
    let added = features(processor).0.iter().map(|name| format!("+{name}"));
    let all: Vec<_> = function.setting(FEATURES).into_iter().chain(added).collect();
    function.set_setting(FEATURES, &all.join(","));
    if processor == Processor::Avx512 {
        function.set_setting("prefer-vector-width", "512");
    }
}
