//! The region's arrays and scalars, and the cell of each load, store, fill and copy.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_llvm::{Type, Value};
use jscop_schema::AssumptionKind;

use crate::assumptions::{Cause, parameter_names};
use crate::domains::Modeller;
use crate::draft::{Reference, Site, Variable};
use crate::memory::Touch;
use crate::names::{array_name, describe};
use crate::parameters::Identifiers;
use crate::shapes::{self, Shape};
use crate::{Layout, Result, Root, fields, refuse, sweeps};

/// isl tells apart every order that the parameters of one dimension can be in.
const MAX_OFFSETS: usize = 5;

#[derive(Default)]
pub(crate) struct Arrays {
    pub variables: Vec<Variable>,
    shapes: Vec<Shape>,
    identifiers: Identifiers,
}

impl Arrays {
    /// Also gives the first cell of each touch.
    pub fn infer(modeller: &mut Modeller, touches: &[Touch]) -> Result<(Self, Vec<Reference>)> {
        let (mut arrays, mut cells) = (Self::default(), HashMap::new());
        for root in touches.iter().map(|touch| &touch.place.root).unique() {
            let (indices, all): (Vec<_>, Vec<_>) =
                touches.iter().enumerate().filter(|(_, touch)| touch.place.root == *root).unzip();
            let fields = fields::split(modeller, &all)?;
            for (number, field) in fields.arrays.iter().enumerate() {
                let own = field.iter().map(|position| all[*position]).collect_vec();
                let shape = shapes::infer(modeller, &own, copied_type(touches, root))?;
                let array = arrays.variables.len();
                let subscripts = arrays.add(shape, number > 0 && fields.are_apart, own[0])?;
                let references =
                    subscripts.into_iter().map(|subscripts| Reference::one(array, subscripts));
                cells.extend(field.iter().map(|position| indices[*position]).zip(references));
            }
        }
        Ok((arrays, (0..touches.len()).filter_map(|index| cells.remove(&index)).collect()))
    }

    /// Gives back the subscripts of its touches.
    fn add(
        &mut self,
        mut shape: Shape,
        is_further_field: bool,
        first: &Touch,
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

    /// The cell that a load before the chain reads, if it is in a vector that the chain uses.
    pub fn cell_of(&self, modeller: &mut Modeller, load: Value) -> Option<Reference> {
        let address =
            modeller.evaluator.operand(load.operands()[0], modeller.chain.entry.0).ok()?;
        let array = self.shapes.iter().position(|shape| {
            let root = &shape.layout.root;
            root.depth() == 0 && Some(root.buffers[0]) == address.base && shape.element == load.ty()
        })?;
        let layout = &self.shapes[array].layout;
        let bytes = i128::from(modeller.chain.graph.function.size_of(load.ty())?);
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

    /// Turns a fill or copy of `bytes` into loops: their site, and the cells of each of `starts`.
    pub fn sweep(
        &self,
        modeller: &mut Modeller,
        call: Value,
        site: &Site,
        bytes: &Expr,
        starts: &[&Reference],
    ) -> Result<(Site, Vec<Reference>)> {
        let element = self.shapes[starts[0].array].element;
        let size = modeller.chain.graph.function.bytes_of(element);
        let length = bytes.divide_exactly(&i128::from(size).into());
        let Some(length) = length
            .filter(|_| starts.iter().all(|start| self.shapes[start.array].element == element))
        else {
            return refuse(call, "a fill or copy does not cover whole elements of one type");
        };
        let each = starts
            .iter()
            .map(|start| sweeps::counts(&self.shapes[start.array], &start.subscripts, &length));
        let counts = each.into_iter().all_equal_value().unwrap_or_else(|_| vec![length.clone()]);
        let counts =
            counts.iter().map(|count| modeller.evaluator.parameters.linearize(count)).collect_vec();
        if !counts.iter().all(Expr::is_quasi_affine) {
            return refuse(
                call,
                "the length of a fill or copy multiplies a loop counter by a variable",
            );
        }
        let wraps = Cause {
            kind: AssumptionKind::NoWrap,
            at: call,
            failure: "the length of a fill or copy would wrap around",
        };
        modeller.require(&Cond::at_most(0, &counts[0]), &site.domain, wraps)?;
        let domain = modeller.assumptions.simplify(&sweeps::swept_domain(&site.domain, &counts)?);
        modeller.assumptions.admit(&domain, &modeller.evaluator.parameters)?;

        let steps = sweeps::steps(modeller, call, site, starts, &counts)?;
        let mut cells = Vec::new();
        for start in starts {
            let (mut cell, shape) = ((*start).clone(), &self.shapes[start.array]);
            let outermost = cell.subscripts.len() - counts.len();
            for (subscript, step) in cell.subscripts[outermost..].iter_mut().zip(&steps) {
                *subscript = &*subscript + step;
            }
            if outermost > shape.layout.root.depth() {
                let Some(size) = &shape.sizes[outermost] else {
                    return refuse(
                        call,
                        "a fill or copy may cross from one block of an array to the next",
                    );
                };
                let failure = format!(
                    "a fill or copy of {} leaves its row",
                    describe(shape.layout.root.buffers[0])
                );
                let cause = Cause { kind: AssumptionKind::InBounds, at: call, failure: &failure };
                modeller.require(
                    &shapes::within(&cell.subscripts[outermost], size),
                    &domain,
                    cause,
                )?;
            }
            cells.push(cell);
        }
        let loops = site
            .loops
            .iter()
            .copied()
            .chain((0..counts.len()).map(|position| (call, position)))
            .collect();
        Ok((Site { loops, domain, ..site.clone() }, cells))
    }
}

/// The type of the elements that are copied to or from the array, if their other end tells.
fn copied_type(touches: &[Touch], root: &Root) -> Option<Type> {
    let copies = touches
        .iter()
        .tuple_windows()
        .filter(|(read, write)| read.instruction == write.instruction);
    let partners = copies
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .filter_map(|(own, other)| (own.place.root == *root).then_some(&other.place.root))
        .collect_vec();
    touches.iter().filter(|touch| partners.contains(&&touch.place.root)).find_map(Touch::ty)
}
