//! Scratch memory from the C library. If it cannot be had, the original loops run.

use jscop_expr::{Cond, Expr};
use jscop_llvm::{Builder, Opcode, Predicate, Value};

use crate::guard::conditions::Guard;
use crate::ir::arithmetic::Arithmetic;
use crate::target::errno::Errno;
use crate::target::platform;

/// A block has room to start on a cache line.
pub(crate) const ALIGNMENT: i128 = 64;
pub(crate) const MAX_HEAP_BYTES: i128 = 1 << 30;

pub(crate) fn free(builder: &Builder, block: Value) {
    Errno::preserved(builder, || builder.call(c"free", builder.function().void(), &[block]));
}

/// `parts` has the size of the last part of `bytes`, and how many of that part are wanted. That
/// number is lowered to those that fit the limit.
pub(crate) fn allocate(
    arithmetic: &Arithmetic,
    guard: &mut Guard,
    bytes: &Expr,
    parts: Option<(&Expr, &mut Value)>,
) -> Result<Value, String> {
    let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
    platform::check_heap(function)
        .map_err(|cause| format!("the schedule needs scratch memory, and {cause}"))?;
    guard.check(
        &Cond::at_most(bytes, MAX_HEAP_BYTES),
        &format!("the scratch memory would exceed {MAX_HEAP_BYTES} bytes"),
    )?;
    let mut total = arithmetic.value(&(bytes + ALIGNMENT));
    if let Some((part, count)) = parts {
        let rest = bytes - part;
        let [part, room, rest] =
            [part.clone(), Expr::from(MAX_HEAP_BYTES) - rest.clone(), rest + ALIGNMENT]
                .map(|bytes| arithmetic.value(&bytes));
        *count = arithmetic.apply("llvm.smin", *count, builder.binary(Opcode::UDiv, room, part));
        total = builder.binary(Opcode::Add, rest, builder.binary(Opcode::Mul, *count, part));
    }
    let total = builder.resize(total, function.integer(function.pointer_bits()));
    let heap = Errno::preserved(builder, || builder.call(c"malloc", function.pointer(), &[total]));
    guard.require(
        builder.compare(Predicate::NE, heap, function.pointer().zero()),
        "there is no memory for the scratch arrays",
    );
    Ok(heap)
}
