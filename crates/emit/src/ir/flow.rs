//! Variables, conditions and loops for code that depends on the region, yet is none of its loops.

use jscop_llvm::{Block, Builder, Function, LoopProperties, Opcode, Type, Value};

const SLOT_ALIGNMENT: u32 = 8;

pub(crate) struct Flow<'a>(pub &'a Builder);

/// A stack slot, which LLVM turns into registers afterwards.
pub(crate) struct Variable<'a> {
    builder: &'a Builder,
    slot: Value,
    ty: Type,
}

impl Variable<'_> {
    pub fn get(&self) -> Value {
        self.builder.load(self.ty, self.slot, SLOT_ALIGNMENT, None)
    }

    pub fn set(&self, value: Value) {
        self.builder.store(value, self.slot, SLOT_ALIGNMENT, None);
    }
}

impl<'a> Flow<'a> {
    pub fn truth(&self, value: bool) -> Value {
        self.0.function().integer(1).constant(value.into())
    }

    pub fn variable(&self, initial: Value) -> Variable<'a> {
        let (builder, ty) = (self.0, initial.ty());
        let variable = Variable { builder, slot: builder.stack_slot(ty, SLOT_ALIGNMENT), ty };
        variable.set(initial);
        variable
    }

    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        let builder = self.0;
        let [then, after] = [c"jscop.when", c"jscop.whence"].map(|name| builder.new_block(name));
        builder.branch(condition, then, after);
        builder.move_to(then);
        body();
        builder.jump(after);
        builder.move_to(after);
    }

    pub fn unless(&self, condition: Value, body: impl FnOnce()) {
        self.when(self.0.binary(Opcode::Xor, condition, self.truth(true)), body);
    }

    /// As `when`, for a condition that hardly ever holds.
    pub fn rarely(&self, condition: Value, body: impl FnOnce()) {
        let before = self.0.block();
        self.when(condition, body);
        self.0.function().expect_false(before.terminator());
    }

    /// The second condition is only computed if the first holds.
    pub fn both(&self, first: Value, second: impl FnOnce() -> Value) -> Value {
        let holds = self.variable(first);
        self.when(first, || holds.set(second()));
        holds.get()
    }

    pub fn repeat(&self, goes_on: impl FnOnce() -> Value, body: impl FnOnce()) {
        let builder = self.0;
        let [test, step, after] =
            [c"jscop.while", c"jscop.step", c"jscop.wend"].map(|name| builder.new_block(name));
        builder.jump(test);
        builder.move_to(test);
        builder.branch(goes_on(), step, after);
        builder.move_to(step);
        body();
        builder.jump(test);
        builder.block().set_loop_properties(&finished(builder.function()));
        builder.move_to(after);
    }
}

/// For a loop that is in its final shape.
pub(crate) fn finished(function: Function) -> LoopProperties {
    unrolled(function, None)
}

pub(crate) fn unrolled(function: Function, count: Option<u32>) -> LoopProperties {
    let name = if count.is_some() { "llvm.loop.unroll.count" } else { "llvm.loop.unroll.disable" };
    function
        .loop_property(name, count)
        .and(function.loop_property("llvm.loop.isvectorized", Some(1)))
}

/// The first instruction that code may be put before.
pub(crate) fn start_of(block: Block) -> Value {
    let is_fixed = |own: &Value| matches!(own.opcode(), Some(Opcode::Phi | Opcode::LandingPad));
    block.instructions().find(|own| !is_fixed(own)).expect("a block has an end")
}
