//! Strides that the program counts in bytes, as Fortran's array descriptors do.
//!
//! They are taken to be whole elements, which is checked at run time.

use jscop_expr::{Atom, Cond, Expr, Var};
use jscop_schema::AssumptionKind;

use crate::assumptions::{Cause, by_factor};
use crate::domains::Modeller;
use crate::memory::Touch;
use crate::names::describe;

/// Frees the offsets of terms such as `floor(stride * j / 8)`.
pub(crate) fn count_in_elements(modeller: &mut Modeller, touches: &mut [Touch]) {
    let divided = |touch: &Touch| {
        let name = || describe(touch.place.root.buffers[0]);
        divided_stride(&touch.place.offset).map(|stride| (stride, touch.instruction, name()))
    };
    while let Some(((stride, bytes), at, name)) = touches.iter().find_map(divided) {
        let parameters = &mut modeller.evaluator.parameters;
        let whole = parameters.name(Expr::from(stride.clone()).floor_div(bytes), "stride") * bytes;
        let failure = &format!("a stride of {name} is no whole number of elements");
        let cause = Cause { kind: AssumptionKind::InBounds, at, failure };
        modeller.assumptions.check(Cond::zero(&whole - stride.clone()), parameters, cause);
        for touch in touches.iter_mut() {
            touch.place.offset = touch.place.offset.with(&stride, &whole);
        }
    }
}

/// A parameter that a counter is multiplied by within a division, and the divisor.
fn divided_stride(offset: &Expr) -> Option<(Var, i128)> {
    offset.terms().flat_map(|(atoms, _)| atoms).find_map(|atom| {
        let Atom::FloorDiv(dividend, divisor) = atom else { return None };
        let (moving, factor) =
            by_factor(dividend)?.into_iter().find(|(moving, _)| moving.degree() > 0)?;
        let stride = factor.variables().pop_first().filter(|_| moving.is_plain())?;
        (factor == stride.clone().into() && dividend.divide_exactly(&factor).is_some())
            .then_some((stride, *divisor))
    })
}

/// Whether `count_in_elements` can be of use.
pub(crate) fn has_divided_stride(offset: &Expr) -> bool {
    divided_stride(offset).is_some()
}
