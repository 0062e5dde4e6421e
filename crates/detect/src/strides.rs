//! Strides that the program counts in bytes, as Fortran's array descriptors do.
//!
//! They are taken to be whole elements, and the first of a descriptor to be one element. That is
//! checked at run time.

use jscop_expr::{Atom, Cond, Expr, Var};
use jscop_llvm::{Opcode, Value};
use jscop_schema::AssumptionKind;

use crate::assumptions::{Cause, by_factor};
use crate::chains::Chain;
use crate::domains::Modeller;
use crate::memory::Touch;
use crate::names::describe;
use crate::size_guards::roots;
use crate::{Definition, Result, refuse};

/// Where ISO_Fortran_binding.h has the stride of the first dimension.
const FIRST_STRIDE_OFFSET: i128 = 40;

/// Makes the offsets whole multiples of their elements, where a stride stands in the way.
pub(crate) fn count_in_elements(modeller: &mut Modeller, touches: &mut [Touch]) -> Result<()> {
    let function = modeller.chain.graph.function;
    let in_bytes = |touch: &Touch| {
        let offset = &touch.place.offset;
        let stride = divided_stride(offset)
            .or_else(|| odd_stride(offset, function.size_of(touch.ty()?)?.into()));
        Some((stride?, touch.instruction, describe(touch.place.root.buffers[0])))
    };
    while let Some(((stride, bytes), at, name)) = touches.iter().find_map(in_bytes) {
        let parameters = &mut modeller.evaluator.parameters;
        let (whole, failure) = match parameters.definitions[&stride.to_string()] {
            Definition::Value(load) if is_first_of_descriptor(load) => {
                if is_tested_before(modeller.chain, load) {
                    return refuse(at, "this copy of the loop is for arrays that have gaps");
                }
                (bytes.into(), format!("{name} has gaps between its elements"))
            }
            _ => (
                parameters.name(Expr::from(stride.clone()).floor_div(bytes), "stride") * bytes,
                format!("a stride of {name} is no whole number of elements"),
            ),
        };
        let cause = Cause { kind: AssumptionKind::InBounds, at, failure: &failure };
        let is_whole = Cond::zero(&whole - stride.clone());
        if whole.as_constant().is_some() {
            modeller.require(&is_whole, &Modeller::outside(), cause)?;
        } else {
            modeller.assumptions.check(is_whole, parameters, cause);
        }
        for touch in touches.iter_mut() {
            touch.place.offset = touch.place.offset.with(&stride, &whole);
        }
    }
    Ok(())
}

fn is_first_of_descriptor(stride: Value) -> bool {
    let is_field = |field: Value| {
        field.indexed_type().and_then(|step| step.integer_bits()) == Some(8)
            && field.operands()[1].as_integer() == Some(FIRST_STRIDE_OFFSET)
    };
    stride.opcode() == Some(Opcode::Load) && is_field(stride.operands()[0])
}

/// Whether the chain runs only if a test of the stride has failed: flang has a copy for the rest.
fn is_tested_before(chain: &Chain, stride: Value) -> bool {
    let graph = chain.graph;
    graph.dominators.above(chain.entry.0).any(|block| {
        let [test] = *graph.predecessors(block) else { return false };
        test.condition().is_some_and(|condition| {
            test.successors()[1] == block && roots(graph, condition).contains(&stride)
        })
    })
}

/// A parameter that a counter is multiplied by, with nothing to make that a multiple of `bytes`.
fn odd_stride(offset: &Expr, bytes: i128) -> Option<(Var, i128)> {
    by_factor(offset)?.into_iter().filter(|(moving, _)| moving.degree() > 0).find_map(
        |(_, factor)| {
            let stride = factor.variables().pop_first()?;
            (bytes > 1 && factor == stride.clone().into()).then_some((stride, bytes))
        },
    )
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
