//! What a function's target and attributes allow us to add to it.

use std::ffi::CStr;

use jscop_llvm::{Architecture, Function, Opcode, Value};

/// For each system that has a C library, a word of its triple and the function that locates `errno`.
const SYSTEMS: [(&str, &CStr); 12] = [
    ("android", c"__errno"),
    ("linux", c"__errno_location"),
    ("emscripten", c"__errno_location"),
    ("wasi", c"__errno_location"),
    ("fuchsia", c"__errno_location"),
    ("apple", c"__error"),
    ("freebsd", c"__error"),
    ("netbsd", c"__errno"),
    ("openbsd", c"__errno"),
    ("cygnus", c"__errno"),
    ("solaris", c"___errno"),
    ("windows", c"_errno"),
];
/// What `runtime/team.c` calls.
const OPENMP: [&CStr; 4] =
    [c"GOMP_parallel", c"omp_get_max_threads", c"omp_in_parallel", c"omp_get_thread_num"];
/// Settings of functions that must keep all registers, or that run in a special processor mode.
const SPECIAL: [&str; 9] = [
    "aarch64_inout_za",
    "aarch64_new_za",
    "aarch64_pstate_sm_body",
    "aarch64_pstate_sm_compatible",
    "aarch64_pstate_sm_enabled",
    "interrupt",
    "no_callee_saved_registers",
    "no_caller_saved_registers",
    "signal",
];

/// Why no new code can go into the function, whatever its loops are.
pub fn obstacle(function: Function) -> Option<&'static str> {
    let architecture = function.architecture();
    let has_funclets = || {
        let mut instructions = function.blocks().flat_map(|block| block.instructions());
        instructions.any(|pad| matches!(pad.opcode(), Some(Opcode::CatchPad | Opcode::CleanupPad)))
    };
    Some(if architecture == Architecture::Special || ![32, 64].contains(&function.pointer_bits()) {
        "the target is no general-purpose processor with pointers of 32 or 64 bits"
    } else if function.is_x86() && !function.has_feature("sse2") {
        "without SSE2 there are no vectors, and floating-point results depend on how the code is \
         arranged; -msse2 would help"
    } else if function.has_attribute("noimplicitfloat")
        || function.setting("use-soft-float").is_some_and(|value| value == "true")
        || (architecture == Architecture::AArch64 && !function.has_feature("neon"))
    {
        "the function must not use vector registers, as with -mno-implicit-float"
    } else if SPECIAL.iter().any(|key| function.setting(key).is_some()) {
        "the function is an interrupt handler, or has a like claim on the registers"
    } else if function.has_attribute("presplitcoroutine") || function.has_collector() {
        "LLVM will rewrite the function's frame, for a coroutine or a garbage collector"
    } else if function.triple().contains("windows") && has_funclets() {
        "the function handles exceptions in the manner of Windows"
    } else if function.pointer_bits() == 32
        && architecture != Architecture::WebAssembly
        && !has_libraries(function)
    {
        "the new loops count in 64 bits, which takes a library that freestanding code may not have"
    } else {
        return None;
    })
}

/// The function that gives the address of the calling thread's `errno`.
pub(crate) fn errno_location(function: Function) -> Option<&'static CStr> {
    system(function).filter(|name| function.can_call_library(name))
}

fn system(function: Function) -> Option<&'static CStr> {
    let triple = function.triple();
    // IR without a triple is for the machine that compiles it.
    let triple = if triple.is_empty() { std::env::consts::OS } else { &triple };
    SYSTEMS.iter().find(|(word, _)| triple.contains(word)).map(|(_, location)| *location)
}

/// The routines for the processor, the clock and profiles are compiled for this target alone.
pub(crate) fn is_x86_64(function: Function) -> bool {
    function.architecture() == Architecture::X86_64 && function.pointer_bits() == 64
}

/// Whether the program is sure to be linked with the C library and the compiler's own helpers.
pub(crate) fn has_libraries(function: Function) -> bool {
    system(function).is_some() && function.setting("no-builtins").is_none()
}

/// Whether the code may wait for a lock. Any function of a file may be called by a real-time one.
fn may_block(function: Function) -> bool {
    !function.parent().functions().iter().any(|any| any.has_attribute("sanitize_realtime"))
}

pub(crate) fn check_heap(function: Function) -> Result<(), &'static str> {
    let is_available = |name: &CStr| {
        let forbidding = format!("no-builtin-{}", name.to_string_lossy());
        function.can_call_library(name) && function.setting(&forbidding).is_none()
    };
    if !may_block(function) {
        Err("real-time code must not call malloc")
    } else if has_libraries(function) && [c"malloc", c"free"].into_iter().all(is_available) {
        Ok(())
    } else {
        Err("the C library's malloc is not available")
    }
}

/// Whether `runtime/trace.c` and `runtime/verify.c` can print and abort.
pub(crate) fn can_report(function: Function) -> bool {
    has_libraries(function)
        && !function.triple().contains("windows")
        && [c"dprintf", c"abort"].iter().all(|name| function.can_call_library(name))
}

pub(crate) fn check_threads(function: Function) -> Result<(), &'static str> {
    let is_supported =
        matches!(function.architecture(), Architecture::X86_64 | Architecture::AArch64)
            && function.pointer_bits() == 64
            && errno_location(function) == Some(c"__errno_location");
    if !is_supported {
        Err("threads need Linux on x86-64 or AArch64")
    } else if !may_block(function) {
        Err("real-time code must not wait for threads")
    } else if !OPENMP.iter().all(|name| function.can_call_library(name)) {
        Err("this file defines a function of the OpenMP runtime")
    } else {
        Ok(())
    }
}

/// Refuses a function of ours for which the back end would call a helper that is not there.
pub(crate) fn check_helpers(new: Function) -> Result<(), String> {
    let mut instructions = new.blocks().flat_map(|block| block.instructions());
    let divides_widely =
        |step: Value| step.opcode() == Some(Opcode::SDiv) && step.ty().integer_bits() > Some(64);
    if !has_libraries(new) && instructions.any(divides_widely) {
        return Err("a run-time check needs a library that freestanding code may not have".into());
    }
    Ok(())
}
