//! The functions that the pass leaves alone, whatever their loops are.

use jscop_llvm::Function;

use crate::census;

pub(crate) fn reason_to_skip(function: Function) -> Option<&'static str> {
    if function.has_attribute("optnone") {
        Some(census::NOT_OPTIMIZED)
    } else if function.has_attribute("strictfp") {
        Some(
            "the function has strict floating-point semantics; keep `FENV_ACCESS` and `-ffp-model=strict` to the code that needs them",
        )
    } else if function.has_attribute("optsize") || function.has_attribute("minsize") {
        Some("the function is optimized for size; use -O2 or -O3, and no `cold` or `minsize`")
    } else {
        jscop_emit::obstacle(function)
    }
}
