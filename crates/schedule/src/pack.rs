//! Copies an operand into a buffer that is laid out in the order in which a kernel reads it.

use itertools::Itertools;
use jscop_expr::{Expr, Var};
use jscop_model::Mark;

use crate::arrange::Kernel;
use crate::profile::Pattern;

/// Rows that a transposing copy reads side by side.
const TRANSPOSED_ROWS: u32 = 8;

/// In loop coordinates.
pub(crate) struct Packing {
    pub sizes: Vec<Expr>,
    pub subscripts: Vec<Expr>,
    /// The copy's own loops, outermost first.
    pub loops: Vec<(usize, Option<Mark>)>,
}

/// The buffer is `[group of lanes or copies][inner loops...][lane or copy]`.
pub(crate) fn packing(kernel: &Kernel, pattern: &Pattern) -> Packing {
    let Kernel { shape, group, .. } = kernel;
    let groups = shape.vector.into_iter().chain(shape.jam);
    let (along, width) = groups
        .into_iter()
        .find(|(depth, _)| pattern.moves_with(*depth))
        .expect("a packed operand moves with the tile");
    let size_of = |depth: usize| {
        i128::from(
            shape
                .tile_of(depth)
                .or(group.extents[depth].bound)
                .expect("a packed operand's loops are bounded"),
        )
    };
    let inner =
        shape.inner.iter().copied().filter(|depth| pattern.moves_with(*depth)).collect_vec();
    let (counter, lanes) = (Expr::from(Var::Dim(along)), i128::from(width));
    let panels = size_of(along) / lanes;

    let mut dimensions =
        vec![(panels, counter.floor_div(lanes) - counter.floor_div(lanes * panels) * panels)];
    dimensions.extend(inner.iter().map(|depth| {
        let (size, counter) = (size_of(*depth), Expr::dim(*depth));
        (size, if shape.tile_of(*depth).is_some() { counter.modulo(size) } else { counter })
    }));
    dimensions.push((lanes, counter.modulo(lanes)));

    let by_stride = inner
        .iter()
        .sorted_by(|a, b| pattern.strides[**b].total_cmp(&pattern.strides[**a]))
        .map(|depth| (*depth, None));
    let loops = if pattern.strides[along] <= 4.0 {
        by_stride.chain([(along, Some(Mark::Vector(width)))]).collect()
    } else {
        let rows =
            (1..=TRANSPOSED_ROWS).rev().find(|rows| width % rows == 0).filter(|rows| *rows > 1);
        [(along, rows.map(Mark::Jam))].into_iter().chain(by_stride).collect()
    };
    let (sizes, subscripts) =
        dimensions.into_iter().map(|(size, subscript)| (Expr::from(size), subscript)).unzip();
    Packing { sizes, subscripts, loops }
}
