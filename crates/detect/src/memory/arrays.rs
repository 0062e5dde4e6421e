//! The region's arrays and scalars, and the cell of each load, store, fill and copy.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_llvm::{Type, Value};

use crate::domains::modeller::Modeller;
use crate::ir::identifiers::Identifiers;
use crate::ir::names::{array_name, describe};
use crate::memory::shapes::Shape;
use crate::memory::{fields, shapes};
use crate::types::accesses::Access;
use crate::types::bounds::parameter_names;
use crate::types::cells::{Reference, Variable};
use crate::types::layout::{Layout, Root};
use crate::types::refusal::{Result, refuse};

/// isl tells apart every order that the parameters of one dimension can be in.
const MAX_OFFSETS: usize = 5;

#[derive(Default)]
pub(crate) struct Arrays {
    pub variables: Vec<Variable>,
    pub shapes: Vec<Shape>,
    identifiers: Identifiers,
}

impl Arrays {
    /// Also gives the first cell of each access.
    pub fn infer(modeller: &mut Modeller, accesses: &[Access]) -> Result<(Self, Vec<Reference>)> {
        let (mut arrays, mut cells) = (Self::default(), HashMap::new());
        for root in accesses.iter().map(|access| &access.place.root).unique() {
            let (indices, all): (Vec<_>, Vec<_>) = accesses
                .iter()
                .enumerate()
                .filter(|(_, access)| access.place.root == *root)
                .unzip();
            let fields = fields::split(modeller, &all)?;
            for (number, field) in fields.arrays.iter().enumerate() {
                let own = field.iter().map(|position| all[*position]).collect_vec();
                let shape = shapes::infer(modeller, &own, copied_type(accesses, root))?;
                let array = arrays.variables.len();
                let subscripts = arrays.add(shape, number > 0 && fields.are_apart, own[0])?;
                let references =
                    subscripts.into_iter().map(|subscripts| Reference::one(array, subscripts));
                cells.extend(field.iter().map(|position| indices[*position]).zip(references));
            }
        }
        Ok((arrays, (0..accesses.len()).filter_map(|index| cells.remove(&index)).collect()))
    }

    /// Gives back the subscripts of its accesses.
    fn add(
        &mut self,
        mut shape: Shape,
        is_further_field: bool,
        first: &Access,
    ) -> Result<Vec<Vec<Expr>>> {
        let (base, subscripts) =
            (shape.layout.root.buffers[0], std::mem::take(&mut shape.subscripts));
        let offsets = |dimension: usize| {
            subscripts.iter().flat_map(|cell| parameter_names(&cell[dimension])).unique().count()
        };
        if (0..shape.sizes.len()).any(|dimension| offsets(dimension) > MAX_OFFSETS) {
            let name = describe(base);
            let reason = format!("the subscripts of {name} use over {MAX_OFFSETS} variables");
            return refuse(first.instruction, reason);
        }
        self.variables.push(Variable {
            name: self.identifiers.fresh("MemRef_", &base.name()),
            element: shape.element,
            layout: Some(shape.layout.clone()),
            sizes: shape.sizes.clone(),
            is_further_field,
            live: true,
            source: array_name(base),
        });
        self.shapes.push(shape);
        Ok(subscripts)
    }

    /// The cell that a load before the region reads, if it is in a vector that the region uses.
    pub fn cell_of(&self, modeller: &mut Modeller, load: Value) -> Option<Reference> {
        let address =
            modeller.evaluator.operand(load.operands()[0], modeller.region.entry.0).ok()?;
        let array = self.shapes.iter().position(|shape| {
            let root = &shape.layout.root;
            root.depth() == 0 && Some(root.buffers[0]) == address.base && shape.element == load.ty()
        })?;
        let layout = &self.shapes[array].layout;
        let bytes = i128::from(modeller.region.graph.function.size_of(load.ty())?);
        let subscript = (address.value - &layout.origin).divide_exactly(&bytes.into())?;
        (layout.strides.len() == 1 && address.needs.is_empty())
            .then(|| Reference::one(array, vec![subscript]))
    }

    /// An array of which no subscript is affine.
    pub fn add_vector(&mut self, base: Value, element: Type) -> usize {
        let root = Root { buffers: vec![base], tables: Vec::new() };
        self.variables.push(Variable {
            name: self.identifiers.fresh("MemRef_", &base.name()),
            element,
            layout: Some(Layout { root, origin: 0.into(), strides: vec![1.into()], alignment: 1 }),
            sizes: vec![None],
            is_further_field: false,
            live: true,
            source: array_name(base),
        });
        self.variables.len() - 1
    }

    pub fn add_scalar(&mut self, value: Value, live: bool) -> usize {
        let name = self.identifiers.fresh("MemRef_", &value.name());
        self.variables.push(Variable {
            name,
            element: value.ty(),
            layout: None,
            sizes: Vec::new(),
            is_further_field: false,
            live,
            source: value.variable(),
        });
        self.variables.len() - 1
    }
}

/// The type of the elements that are copied to or from the array, if their other end tells.
fn copied_type(accesses: &[Access], root: &Root) -> Option<Type> {
    let copies = accesses
        .iter()
        .tuple_windows()
        .filter(|(read, write)| read.instruction == write.instruction);
    let partners = copies
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .filter_map(|(own, other)| (own.place.root == *root).then_some(&other.place.root))
        .collect_vec();
    accesses.iter().filter(|access| partners.contains(&&access.place.root)).find_map(Access::ty)
}
