//! From a loop tree to IR.
//!
//! The new code is built in blocks that nothing leads to. Only when it is complete is it linked in
//! beside the original loops, which stay as they were and run whenever a check fails.

mod assemble;
mod choice;
mod guard;
mod ir;
mod link;
mod loops;
mod memory;
mod premises;
mod recording;
mod statement;
mod target;
mod threads;
mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jscop_detect::{Definition, Region};
use jscop_llvm::{Builder, Function};

use crate::link::Detached;
use crate::target::errno::Errno;

pub use crate::assemble::Settings;
pub use crate::choice::clock::Timing;
pub use crate::choice::versions::{Version, any_when};
pub use crate::recording::{MAX_VALUES, can_record, record_loop};
pub use crate::target::platform::obstacle;
pub use crate::target::processor::{is_baseline, wider_processors};
pub use crate::verify::comparable::why_not_compared;

/// Why a region keeps its loops.
pub enum Failure {
    /// For a reason that the user can be told.
    Declined(String),
    /// LLVM's verifier has this complaint, which is a fault of ours.
    Invalid(String),
}

impl<Text: Into<String>> From<Text> for Failure {
    fn from(reason: Text) -> Self {
        Self::Declined(reason.into())
    }
}

/// Makes `function` run the first of the `versions` that fits in the region's place,
/// whenever that is safe. After an error or a
/// panic, the function does what it did.
pub fn replace(
    function: Function,
    region: &Region,
    versions: &[Version],
    settings: Settings,
) -> Result<(), Failure> {
    if !region.suits_target(function) {
        return Err(
            "this target's floating-point results depend on how the code is arranged".into()
        );
    }
    let watches_errno = region.parameters.values().any(|known| *known == Definition::Errno);
    if watches_errno && !Errno::is_known(function) {
        return Err(
            "an array may be errno, whose address is not known; -fno-math-errno would help".into(),
        );
    }
    if region.errno_order.is_some() && !Errno::is_known(function) {
        return Err("the order of the calls decides errno; -fno-math-errno allows any order".into());
    }
    let has_size_test = !any_when(versions).is_true();
    install(function, region, has_size_test, |builder| {
        assemble::assemble(builder, region, versions, settings)
    })
}

/// Makes `function` record how the region's loops run. `description` is JSON, and names the `parameters`.
pub fn record_region(
    function: Function,
    region: &Region,
    description: &str,
    parameters: &[String],
) -> Result<(), Failure> {
    install(function, region, false, |builder| {
        recording::region(builder, region, description, parameters)
    })
}

fn install(
    function: Function,
    region: &Region,
    has_size_test: bool,
    build: impl FnOnce(&Builder) -> Result<Detached, String>,
) -> Result<(), Failure> {
    let builder = Builder::new(function);
    let attempt = || {
        let code = build(&builder)?;
        let verify = |any: &Function| any.verify().map_err(Failure::Invalid);
        builder.new_functions().iter().try_for_each(verify)?;
        link::link(&builder, region, &code);
        // What stays in the function can only be judged where it can be reached.
        verify(&function)
    };
    match catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(Ok(())) => {
            link::settle(builder, region, has_size_test);
            Ok(())
        }
        failure => {
            builder.discard();
            failure.unwrap_or_else(|payload| resume_unwind(payload))
        }
    }
}

/// What is left to do in a function once LLVM's passes are through with it. Returns whether that
/// changed it.
pub fn finish(function: Function) -> bool {
    if function.is_outlined() {
        ir::division::fill_divisions(function) | ir::rounding::keep_products_apart(function)
    } else {
        choice::clock::skip_idle_ends(function)
    }
}
