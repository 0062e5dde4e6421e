//! Strides that the program counts in bytes, as Fortran's array descriptors do.
//!
//! They are taken to be whole elements, and the first of a descriptor to be one element. That is
//! checked at run time.

use jscop_expr::{Atom, Cond, Expr, Var};
use jscop_llvm::{Opcode, Value};
use jscop_schema::AssumptionKind;

use crate::control::size_tests::inputs_of;
use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::early::HoistedRegion;
use crate::ir::names::describe;
use crate::types::accesses::Access;
use crate::types::bounds::by_factor;
use crate::types::checks::Definition;
use crate::types::refusal::{Result, refuse};

/// Where ISO_Fortran_binding.h has the stride of the first dimension.
const FIRST_STRIDE_OFFSET: i128 = 40;

/// Makes the offsets whole multiples of their elements, where a stride stands in the way.
pub(crate) fn count_in_elements(modeller: &mut Modeller, accesses: &mut [Access]) -> Result<()> {
    let function = modeller.region.graph.function;
    let in_bytes = |access: &Access| {
        let offset = &access.place.offset;
        let stride = divided_stride(offset)
            .or_else(|| odd_stride(offset, function.size_of(access.ty()?)?.into()));
        Some((stride?, access.instruction, describe(access.place.root.buffers[0])))
    };
    while let Some(((stride, bytes), at, name)) = accesses.iter().find_map(in_bytes) {
        let parameters = &mut modeller.evaluator.parameters;
        let (whole, failure) = match parameters.definitions[&stride.to_string()] {
            Definition::Value(load) if is_first_of_descriptor(load) => {
                if is_tested_before(modeller.region, load) {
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
        for access in accesses.iter_mut() {
            access.place.offset = access.place.offset.with(&stride, &whole);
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

/// Whether the region runs only if a test of the stride has failed: flang has a copy for the rest.
fn is_tested_before(region: &HoistedRegion, stride: Value) -> bool {
    let graph = region.graph;
    graph.dominators.above(region.entry.0).any(|block| {
        let [test] = *graph.predecessors(block) else { return false };
        test.condition().is_some_and(|condition| {
            test.successors()[1] == block && inputs_of(graph, condition).contains(&stride)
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
