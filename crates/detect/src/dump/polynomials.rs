//! The text for the layers that answer only when asked: here they are asked about everything.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_llvm::Value;

use crate::dump::labels::Labels;
use crate::early::HoistedRegion;
use crate::idioms::{chosen_addresses, strides, swaps, triangles};
use crate::types::accesses::Address;
use crate::values::evaluator::Evaluator;
use crate::values::integers::Symbolic;

pub(super) fn values(labels: &Labels, region: &HoistedRegion) -> Vec<String> {
    let (mut evaluator, mut lines) = (Evaluator::new(region), Vec::new());
    let is_wanted = |step: &Value| step.ty().is_pointer() || step.ty().integer_bits().is_some();
    for value in region.instructions().filter(is_wanted) {
        let Some(block) = region.home(value) else { continue };
        let answer = match evaluator.pointer(value, block) {
            Ok(Symbolic { base, value, needs, .. }) => {
                let base = base.map(|base| format!("{} + ", labels.value(base)));
                let needs = needs.iter().unique().map(|need| format!("; needs {need}")).join("");
                format!("{}{value}{needs}", base.unwrap_or_default())
            }
            Err(culprit) => format!("unknown, because of {}", labels.value(culprit)),
        };
        lines.push(format!("{} = {answer}", labels.value(value)));
    }
    lines
}

pub(super) fn idioms(labels: &Labels, region: &HoistedRegion) -> Vec<String> {
    let (mut evaluator, mut lines) = (Evaluator::new(region), Vec::new());
    for pointer in region.instructions().filter(|step| step.ty().is_pointer()) {
        let Some(block) = region.home(pointer) else { continue };
        let mut note = |text: String| lines.push(format!("{}: {text}", labels.value(pointer)));
        if let Some(Address { buffers, phase, .. }) = swaps::find(&mut evaluator, pointer, block) {
            note(format!("{} in turn, by {phase}", labels.values(&buffers)));
        } else if let Ok(Symbolic { value, .. }) = evaluator.pointer(pointer, block) {
            if let Some((row, start, column)) = triangles::split(&value) {
                note(format!("packed row {} starts at {start}, column {column}", Expr::dim(row)));
            } else if strides::has_divided_stride(&value) {
                note("its stride is counted in bytes".into());
            }
        }
        let is_affine = evaluator.operand(pointer, block).is_ok();
        let arms = (!is_affine).then(|| chosen_addresses::split(&mut evaluator, pointer, block));
        for (_, Address { buffers, offset, .. }) in arms.into_iter().flatten().flatten() {
            note(format!("one arm is {} + {offset}", labels.values(&buffers)));
        }
    }
    lines
}
