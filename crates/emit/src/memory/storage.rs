//! Where each array is: in the program's memory, on the stack, or in one block from the heap.

use std::rc::Rc;

use jscop_detect::{Layout, Region};
use jscop_expr::Expr;
use jscop_llvm::{AliasScopes, Builder, Opcode, Type, Value};
use jscop_loops::Program;
use jscop_model::Array;

use crate::guard::conditions::Guard;
use crate::guard::heap::{self, ALIGNMENT, MAX_HEAP_BYTES};
use crate::ir::arithmetic::Arithmetic;
use crate::memory::copies::{Copies, MAX_CHUNKS};
use crate::memory::log::{Log, Owner};

/// Little enough for recursion and for threads with small stacks.
const MAX_STACK_BYTES: i128 = 4096;
const SPARE_BYTES: u32 = 8;

#[derive(Clone)]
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
    /// If the chunks of a loop accumulate in it.
    pub copies: Option<Copies>,
    /// Unless it is an array of our own.
    pub owner: Option<Owner>,
}

/// Where a thread finds its own copy of an array.
#[derive(Clone, Copy)]
enum Home {
    /// All threads use one.
    Shared,
    /// In a slot of the thread's own stack, after some padding.
    Stack { contents: Type, alignment: u32, padding: i128 },
    /// The copy of the first thread, and the distance to that of the next.
    Heap { first: Value, distance: Value },
}

#[derive(Clone)]
pub(crate) struct Storage {
    pub arrays: Vec<Located>,
    /// The checks have shown that different arrays do not conflict. The last is for row pointers.
    pub scopes: Rc<AliasScopes>,
    /// Room for one element of any type, which nothing depends on.
    pub spare: Value,
    /// If it is to hear of each store to the program's memory.
    pub log: Option<Log>,
    homes: Vec<Home>,
    heap: Option<Value>,
}

impl Storage {
    /// If the heap has no room, the guard fails. `threads` has the arrays that each thread needs a
    /// copy of, and the number of threads, which is lowered to what there may be memory for.
    pub fn new(
        arithmetic: &Arithmetic,
        guard: &mut Guard,
        region: &Region,
        program: &Program,
        threads: Option<(&[usize], &mut Value)>,
    ) -> Result<Self, String> {
        let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
        let byte = function.integer(8);
        let (mut arrays, mut on_heap) = (Vec::new(), Vec::new());
        let (private, team_size) = threads.unzip();
        let (mut homes, mut stack_bytes) = (vec![Home::Shared; program.arrays.len()], 0);
        // What all threads share comes first, and then a part for each.
        let (mut shared_bytes, mut own_bytes) = (Expr::default(), Expr::default());
        let padding = padding(program);
        for array in &program.arrays {
            let element = element_type(region, array)?;
            let element_bytes = function.bytes_of(element);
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
                    copies: None,
                    owner: Some(Owner::Array(layout.root.buffers[0])),
                });
                continue;
            }
            let (strides, length) = dense_layout(array)?;
            let padded_length = (padding > 0 && !strides.is_empty()).then(|| length.clone());
            let has_copies = private.is_some() && program.accumulations[arrays.len()].is_some();
            let unit = if strides.is_empty() { 1 } else { ALIGNMENT / i128::from(element_bytes) };
            let copies = has_copies.then(|| Copies::new(length.clone(), unit.max(1)));
            let length = copies.as_ref().map_or(length, |copies| copies.room.clone());
            let bytes = length * i128::from(element_bytes) + 2 * padding;
            let home = &mut homes[arrays.len()];
            match bytes.as_constant() {
                _ if strides.is_empty() => {
                    let contents =
                        if has_copies { element.array(MAX_CHUNKS as u64) } else { element };
                    *home = Home::Stack { contents, alignment: element_bytes, padding: 0 }
                }
                Some(bytes) if stack_bytes + bytes <= MAX_STACK_BYTES => {
                    stack_bytes += bytes;
                    let contents = byte.array(bytes as u64);
                    *home = Home::Stack { contents, alignment: ALIGNMENT as u32, padding };
                }
                _ => {
                    let is_own = private.is_some_and(|private| private.contains(&arrays.len()));
                    let end = if is_own { &mut own_bytes } else { &mut shared_bytes };
                    on_heap.push((arrays.len(), &*end + padding, is_own));
                    *end = &*end + (bytes + (ALIGNMENT - 1)).floor_div(ALIGNMENT) * ALIGNMENT;
                }
            }
            let start = home.start(arithmetic, None).unwrap_or(function.pointer().poison());
            arrays.push(Located {
                start,
                indirect: None,
                element,
                strides,
                alignment: element_bytes,
                padded_length,
                copies,
                owner: None,
            });
        }
        let parts = team_size.filter(|_| !own_bytes.is_zero()).map(|size| (&own_bytes, size));
        let allocate = || heap::allocate(arithmetic, guard, &(&shared_bytes + &own_bytes), parts);
        let heap = (!on_heap.is_empty()).then(allocate).transpose()?;
        if let Some(heap) = heap {
            let address = builder.cast(Opcode::PtrToInt, heap, arithmetic.integer);
            let shortfall = builder.binary(Opcode::Sub, arithmetic.integer.zero(), address);
            let aligned = builder.offset(
                byte,
                heap,
                builder.binary(Opcode::And, shortfall, arithmetic.integer.constant(ALIGNMENT - 1)),
            );
            for (array, offset, is_own) in on_heap {
                let offset = if is_own { offset + shared_bytes.clone() } else { offset };
                let first = builder.offset(byte, aligned, arithmetic.value(&offset));
                arrays[array].start = first;
                if is_own {
                    homes[array] = Home::Heap { first, distance: arithmetic.value(&own_bytes) };
                }
            }
        }
        let spare = spare_slot(builder);
        Ok(Self {
            scopes: AliasScopes::declare(builder, arrays.len() + 1).into(),
            arrays,
            spare,
            log: None,
            homes,
            heap,
        })
    }

    /// What the thread of this number uses, where it needs its own of the `private` arrays
    /// and the team has the `written` ones to change.
    pub fn of_thread(
        &self,
        arithmetic: &Arithmetic,
        private: &[usize],
        written: &[usize],
        thread: Value,
    ) -> Self {
        let mut own = Self { spare: spare_slot(arithmetic.builder), ..self.clone() };
        // A load with no mask would race with the thread that has the next cells.
        for array in written.iter().filter(|array| !private.contains(array)) {
            own.arrays[*array].padded_length = None;
        }
        for array in private {
            let start = self.homes[*array].start(arithmetic, Some(thread));
            own.arrays[*array].start = start.expect("a private array has a copy for each thread");
        }
        own
    }

    /// A scalar store that its mask forbids goes to the spare slot, which takes no branch.
    pub fn store(
        &self,
        builder: &Builder,
        owner: Option<Owner>,
        [value, address]: [Value; 2],
        alignment: u32,
        mask: Option<Value>,
    ) -> Value {
        if let Some((log, owner)) = self.log.as_ref().zip(owner) {
            log.expect(builder, owner, value.ty(), address, mask);
        }
        match mask {
            Some(mask) if !value.ty().is_vector() => {
                let address = builder.select(mask, address, self.spare);
                builder.store(value, address, alignment.min(SPARE_BYTES), None)
            }
            mask => builder.store(value, address, alignment, mask),
        }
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

    /// Gives back the heap's block.
    pub fn release(&self, builder: &Builder) {
        self.heap.inspect(|block| heap::free(builder, *block));
    }
}

impl Home {
    fn start(self, arithmetic: &Arithmetic, thread: Option<Value>) -> Option<Value> {
        let builder = arithmetic.builder;
        let (base, offset) = match self {
            Self::Shared => return None,
            Self::Stack { contents, alignment, padding } => {
                (builder.stack_slot(contents, alignment), arithmetic.integer.constant(padding))
            }
            Self::Heap { first, distance } => {
                (first, builder.binary(Opcode::Mul, thread?, distance))
            }
        };
        Some(builder.offset(builder.function().integer(8), base, offset))
    }
}

fn spare_slot(builder: &Builder) -> Value {
    builder.stack_slot(builder.function().integer(8 * SPARE_BYTES), SPARE_BYTES)
}

/// The bytes to leave around new arrays on a target that has no masked loads.
fn padding(program: &Program) -> i128 {
    let lanes = program.body.instances().iter().map(|instance| instance.lanes).max().unwrap_or(1);
    if program.machine.has_masks(4) {
        0
    } else {
        (8 * lanes).next_multiple_of(ALIGNMENT as u32).into()
    }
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
