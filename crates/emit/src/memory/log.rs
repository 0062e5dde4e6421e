//! The log of stores that `--verify` keeps. `runtime/verify.c` has its workings.

use itertools::Itertools;
use jscop_detect::Region;
use jscop_llvm::{Builder, Type, Value};

use crate::target::runtime::{Runtime, WORD};

const WORDS: u64 = 24;
const FLOAT: i128 = 0x20;
const SIZE_SHIFT: u32 = 6;

/// What a store is to.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    /// An array whose first buffer this is.
    Array(Value),
    /// One of several.
    AnyArray,
    /// The slot of a value that escapes from the region.
    Result,
    Errno,
}

#[derive(Clone)]
pub(crate) struct Log {
    record: Value,
    buffers: Vec<Value>,
}

impl Log {
    pub fn new(builder: &Builder, region: &Region) -> Self {
        let record = builder.stack_slot(builder.function().integer(64).array(WORDS), WORD);
        let buffers = region.writes.iter().filter_map(|write| write.buffer).unique().collect();
        Self { record, buffers }
    }

    pub fn call(&self, builder: &Builder, routine: &str, arguments: &[Value]) {
        Runtime::Verify.call(builder, routine, &[&[self.record], arguments].concat());
    }

    pub fn ask(&self, builder: &Builder, routine: &str, arguments: &[Value]) -> Value {
        Runtime::Verify.ask(builder, routine, &[&[self.record], arguments].concat())
    }

    /// It has five bits, and is never zero.
    pub fn number(&self, owner: Owner) -> i128 {
        const ANY_ARRAY: i128 = 0x1f;
        let position = |buffer| self.buffers.iter().position(|known| *known == buffer);
        match owner {
            Owner::Errno => 1,
            Owner::Result => 2,
            Owner::Array(buffer) => position(buffer).map_or(ANY_ARRAY, |own| 3 + own as i128),
            Owner::AnyArray => ANY_ARRAY,
        }
        .min(ANY_ARRAY)
    }

    fn tag(&self, builder: &Builder, owner: Owner, ty: Type) -> Value {
        let (function, element) = (builder.function(), ty.lanes().0);
        let size = i128::from(function.bytes_of(element).clamp(1, WORD).ilog2());
        let kind = if element.is_float() { FLOAT } else { 0 };
        function.integer(32).constant(self.number(owner) | kind | size << SIZE_SHIFT)
    }

    /// Comes before a store of the original to so many `bytes`, which hold cells of the type.
    pub fn note(&self, builder: &Builder, owner: Owner, ty: Type, [start, bytes]: [Value; 2]) {
        self.call(builder, "note", &[start, bytes, self.tag(builder, owner, ty)]);
    }

    /// Comes before a store of the new loops, and takes its operands.
    pub fn expect(
        &self,
        builder: &Builder,
        owner: Owner,
        ty: Type,
        address: Value,
        mask: Option<Value>,
    ) {
        let (function, (element, lanes)) = (builder.function(), ty.lanes());
        let long = function.integer(64);
        let cells = match lanes > 1 && !address.ty().is_vector() {
            true => builder.offset(element, address, long.constants(0..lanes.into())),
            false => address,
        };
        let cells = mask.map_or(cells, |mask| builder.select(mask, cells, cells.ty().zero()));
        let list = builder.stack_slot(cells.ty(), WORD);
        builder.store(cells, list, WORD, None);
        let [lanes, size] = [lanes, function.bytes_of(element)].map(|n| long.constant(n.into()));
        self.call(builder, "expect", &[list, lanes, size, self.tag(builder, owner, ty)]);
    }
}
