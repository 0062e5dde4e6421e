//! What calls do.

use jscop_llvm::{Effects, Value};

/// The compiler's own functions for complex products and quotients. They only compute.
const COMPLEX_HELPERS: [&str; 4] = ["__mulsc3", "__muldc3", "__divsc3", "__divdc3"];
/// Those of flang's library that only take a number apart. The kinds of its types follow each name.
const FORTRAN_HELPERS: [&str; 3] = ["_FortranAExponent", "_FortranAFraction", "_FortranARRSpacing"];
/// The same, but they call the C library, which may set `errno`.
const FORTRAN_MATH: [&str; 4] =
    ["_FortranAErfcScaled", "_FortranAScale", "_FortranASetExponent", "_FortranASpacing"];
/// Functions of the C library whose effects LLVM does not know, or does not note where it has made
/// the call itself, as it does `exp2(x)` of `pow(2, x)`.
const C_MATH: [&str; 9] = ["cabs", "carg", "erfc", "exp", "exp2", "exp10", "ldexp", "log", "sqrt"];
/// What LLVM turns some calls of the first function into.
const SIMPLER_FORMS: [(&str, &[&str]); 2] = [
    ("printf", &["puts", "putchar", "__printf_chk"]),
    ("fprintf", &["fputs", "fputc", "fwrite", "__fprintf_chk"]),
];

/// Intrinsics that tell of the function that they stand in, which ours would not be.
const OF_THE_FRAME: [&str; 4] =
    ["llvm.addressofreturnaddress", "llvm.frameaddress", "llvm.returnaddress", "llvm.sponentry"];

/// As LLVM says, but for the functions that we know better.
pub fn effects(call: Value) -> Effects {
    let is_of_frame = call.callee().is_some_and(|name| OF_THE_FRAME.contains(&name.as_str()));
    let known = if is_of_frame { Effects::Other } else { call.effects() };
    let Some(name) = call.callee().filter(|_| known == Effects::Other) else { return known };
    let stem = name.trim_end_matches(|end: char| end.is_ascii_digit() || end == '_');
    let is_c_math = || {
        C_MATH.iter().any(|stem| is_form_of(&name, stem))
            && call.calls_library()
            && call.ty().is_float()
            && !call.operands().iter().any(|operand| operand.ty().is_pointer())
    };
    if COMPLEX_HELPERS.contains(&name.as_str()) || FORTRAN_HELPERS.contains(&stem) {
        Effects::None
    } else if FORTRAN_MATH.contains(&stem) || is_c_math() {
        Effects::SetsErrno
    } else {
        known
    }
}

/// Whether it is one of the compiler's or the C library's helpers that `effects` knows by name.
pub fn is_known_helper(call: Value) -> bool {
    call.effects() == Effects::Other && effects(call) != Effects::Other
}

/// Whether it names the C library's function for `double` or for `float`.
pub(crate) fn is_form_of(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|suffix| ["", "f"].contains(&suffix))
}

/// Whether it is the C library's square root, which is one instruction but for its `errno`.
pub fn is_square_root(call: Value) -> bool {
    call.callee().is_some_and(|name| is_form_of(&name, "sqrt"))
        && call.effects() == Effects::SetsErrno
        && matches!(call.operands()[..], [operand] if operand.ty() == call.ty())
}

/// Whether the instruction calls one of the functions, or what LLVM has made of such a call.
pub(crate) fn is_call_of(functions: &[String], instruction: Value) -> bool {
    let Some(callee) = instruction.callee() else { return false };
    functions.iter().any(|name| {
        *name == callee
            || SIMPLER_FORMS
                .iter()
                .any(|(own, forms)| own == name && forms.contains(&callee.as_str()))
    })
}
