//! Where each array is: in the program's memory, on the stack, or in one block from the heap.

use jscop_detect::{Layout, Region};
use jscop_expr::{Cond, Expr};
use jscop_llvm::{AliasScopes, Builder, Opcode, Predicate, Type, Value};
use jscop_loops::Program;
use jscop_model::Array;

use crate::arithmetic::Arithmetic;
use crate::guard::Guard;

/// New arrays start on a cache line.
const ALIGNMENT: i128 = 64;
/// Little enough for recursion and for threads with small stacks.
const MAX_STACK_BYTES: i128 = 4096;
const MAX_HEAP_BYTES: i128 = 1 << 30;

pub(crate) struct Located {
    pub start: Value,
    /// If subscripts pick the buffer or the row, this counts instead of `start`.
    pub indirect: Option<Layout>,
    pub element: Type,
    /// In elements.
    pub strides: Vec<Expr>,
    pub alignment: u32,
    /// The number of elements, if there is room for a vector before and after them. Then a load
    /// needs no mask.
    pub padded_length: Option<Expr>,
}

pub(crate) struct Storage {
    pub arrays: Vec<Located>,
    /// The checks have shown that different arrays do not conflict. The last is for row pointers.
    pub scopes: AliasScopes,
    /// Room for one element of any type, which nothing depends on.
    pub spare: Value,
    heap: Option<Value>,
}

impl Storage {
    /// If the heap has no room, the guard fails.
    pub fn new(
        arithmetic: &Arithmetic,
        guard: &mut Guard,
        region: &Region,
        program: &Program,
    ) -> Result<Self, String> {
        let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
        let byte = function.integer(8);
        let (mut arrays, mut on_heap) = (Vec::new(), Vec::new());
        let (mut stack_bytes, mut heap_bytes) = (0, Expr::default());
        let padding = padding(region, program);
        for array in &program.arrays {
            let element = element_type(region, array)?;
            let element_bytes = function.size_of(element).unwrap_or(1) as u32;
            if let Some(layout) =
                region.storage.get(&array.name).and_then(|own| own.layout.as_ref())
            {
                let start =
                    builder.offset(byte, layout.root.buffers[0], arithmetic.value(&layout.origin));
                arrays.push(Located {
                    start,
                    indirect: (layout.root.depth() > 0).then(|| layout.clone()),
                    element,
                    strides: layout.strides.clone(),
                    alignment: layout.alignment,
                    padded_length: None,
                });
                continue;
            }
            let (strides, length) = dense_layout(array)?;
            let padded_length = (padding > 0 && !strides.is_empty()).then(|| length.clone());
            let bytes = length * i128::from(element_bytes) + 2 * padding;
            let start = match bytes.as_constant() {
                _ if strides.is_empty() => builder.stack_slot(element, element_bytes),
                Some(bytes) if stack_bytes + bytes <= MAX_STACK_BYTES => {
                    stack_bytes += bytes;
                    let slot = builder.stack_slot(byte.array(bytes as u64), ALIGNMENT as u32);
                    builder.offset(byte, slot, arithmetic.integer.constant(padding))
                }
                _ => {
                    on_heap.push((arrays.len(), &heap_bytes + padding));
                    heap_bytes =
                        heap_bytes + (bytes + (ALIGNMENT - 1)).floor_div(ALIGNMENT) * ALIGNMENT;
                    function.pointer().poison()
                }
            };
            arrays.push(Located {
                start,
                indirect: None,
                element,
                strides,
                alignment: element_bytes,
                padded_length,
            });
        }
        let heap =
            (!on_heap.is_empty()).then(|| allocate(arithmetic, guard, &heap_bytes)).transpose()?;
        if let Some(heap) = heap {
            let address = builder.cast(Opcode::PtrToInt, heap, arithmetic.integer);
            let shortfall = builder.binary(Opcode::Sub, arithmetic.integer.zero(), address);
            let aligned = builder.offset(
                byte,
                heap,
                builder.binary(Opcode::And, shortfall, arithmetic.integer.constant(ALIGNMENT - 1)),
            );
            for (array, offset) in on_heap {
                arrays[array].start = builder.offset(byte, aligned, arithmetic.value(&offset));
            }
        }
        let spare = builder.stack_slot(function.integer(64), 8);
        Ok(Self { scopes: AliasScopes::declare(builder, arrays.len() + 1), arrays, spare, heap })
    }

    /// What the scalar of this name holds.
    pub fn final_value(&self, builder: &Builder, program: &Program, name: &str) -> Value {
        let scalar = &self.arrays[program
            .arrays
            .iter()
            .position(|array| array.name == name)
            .expect("a live scalar is exported")];
        builder.load(scalar.element, scalar.start, scalar.alignment, None)
    }

    /// Gives back the heap's block, and says whether there was one.
    pub fn release(&self, builder: &Builder) -> bool {
        self.heap.map(|heap| builder.call(c"free", builder.function().void(), &[heap], 1)).is_some()
    }
}

/// The bytes to leave around new arrays on a target that has no masked loads.
fn padding(region: &Region, program: &Program) -> i128 {
    let lanes = program.body.instances().iter().map(|instance| instance.lanes).max().unwrap_or(1);
    let has_masks = region.jscop.target.is_some_and(|target| target.vector_bits > 128);
    if has_masks { 0 } else { (8 * lanes).next_multiple_of(ALIGNMENT as u32).into() }
}

/// The checker has seen to it that a new array in use has the type of one of the program's.
fn element_type(region: &Region, array: &Array) -> Result<Type, String> {
    let mut known = region.storage.values().map(|own| own.element);
    let element = known.find(|element| Some(element.name()) == array.element);
    element
        .ok_or_else(|| format!("the array `{}` has a type that the loops do not use", array.name))
}

/// The strides and the length of an array that is stored row by row.
fn dense_layout(array: &Array) -> Result<(Vec<Expr>, Expr), String> {
    let (mut strides, mut length) = (Vec::new(), Expr::from(1));
    for size in array.sizes.iter().rev() {
        strides.insert(0, length.clone());
        length = length
            * size
                .clone()
                .ok_or_else(|| format!("the array `{}` has no size", array.name))?
                .maximum(1.into());
        if length.magnitude(&|_| 1.0) > MAX_HEAP_BYTES as f64 {
            return Err(format!(
                "the array `{}` is larger than {MAX_HEAP_BYTES} bytes",
                array.name
            ));
        }
    }
    Ok((strides, length))
}

pub(crate) fn allocate(
    arithmetic: &Arithmetic,
    guard: &mut Guard,
    bytes: &Expr,
) -> Result<Value, String> {
    let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
    let is_forbidden = ["no-builtins", "no-builtin-malloc", "no-builtin-free"]
        .iter()
        .any(|key| function.setting(key).is_some());
    if is_forbidden || !function.can_call_library(c"malloc") || !function.can_call_library(c"free")
    {
        return Err(
            "the schedule needs scratch memory, and the C library's malloc is not available".into(),
        );
    }
    guard.check(
        &Cond::at_most(bytes, MAX_HEAP_BYTES),
        &format!("the scratch memory would exceed {MAX_HEAP_BYTES} bytes"),
    )?;
    let heap =
        builder.call(c"malloc", function.pointer(), &[arithmetic.value(&(bytes + ALIGNMENT))], 1);
    guard.require(
        builder.compare(Predicate::NE, heap, function.pointer().zero()),
        "there is no memory for the scratch arrays",
    );
    Ok(heap)
}
