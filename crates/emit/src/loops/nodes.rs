//! Walks the loop tree.

use jscop_detect::{Body, Region};
use jscop_expr::{Cond, Var};
use jscop_llvm::{Predicate, Type, Value};
use jscop_loops::{Instance, Loop, Node, Program, Register};
use jscop_model::Mark;

use crate::ir::arithmetic::Arithmetic;
use crate::loops::anchor::{self, anchor};
use crate::loops::annotate::{Emitted, annotate};
use crate::memory::access::Access;
use crate::memory::places::{Places, SLOT_ALIGNMENT};
use crate::memory::storage::Storage;
use crate::memory::tile::Tile;
use crate::statement::computation::Computation;
use crate::statement::idle;
use crate::statement::last_error::LastError;
use crate::threads::plan::Plan;
use crate::threads::team::Team;

pub(crate) struct Emitter<'a> {
    arithmetic: Arithmetic<'a>,
    storage: &'a Storage,
    region: &'a Region,
    program: &'a Program,
    /// The slot and the type of each register of the enclosing `Hold`.
    registers: Vec<(Value, Type)>,
    /// Whether an enclosing loop has its lanes or copies in the code at hand.
    is_in_tile: bool,
    is_in_loop: bool,
    /// That of the innermost branch that has one.
    anchor: Option<Value>,
    /// Without one, parallel loops run in sequence.
    team: Option<Team<'a>>,
    last_error: Option<LastError<'a>>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        arithmetic: Arithmetic<'a>,
        storage: &'a Storage,
        &Plan { region, program, .. }: &Plan<'a>,
        team: Option<Team<'a>>,
        last_error: Option<LastError<'a>>,
    ) -> Self {
        Self {
            arithmetic,
            storage,
            region,
            program,
            registers: Vec::new(),
            is_in_tile: false,
            is_in_loop: false,
            anchor: None,
            team,
            last_error,
        }
    }

    pub fn node(&mut self, node: &Node) {
        match node {
            Node::Block(children) => self.block(children),
            Node::For(inner) => self.for_loop(inner),
            Node::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            Node::Hold { registers, body } => self.hold(registers, body),
            Node::Run(instance) => self.instance(instance, None),
        }
    }

    fn block(&mut self, children: &[Node]) {
        let runs = children.iter().map(|child| match child {
            Node::Run(instance) => Some(instance),
            _ => None,
        });
        let runs: Vec<_> = runs.collect::<Option<_>>().unwrap_or_default();
        // LLVM does better with a plain loop that is left as it is.
        let tile = || Tile::new(&runs, self.program.machine, &self.arithmetic, self.storage);
        let tile = self.is_in_tile.then(tile).flatten();
        let Some(tile) = tile else {
            return children.iter().for_each(|child| self.node(child));
        };
        for (position, instance) in runs.into_iter().enumerate() {
            self.instance(instance, Some(&tile));
            tile.store(position);
        }
    }

    /// A body that reads no memory, outside all loops.
    pub fn compute_once(&self, body: &Body) -> Value {
        let arithmetic = Arithmetic { lanes: 1, ..self.arithmetic.clone() };
        Computation::without_cells(&arithmetic, &[]).run(body)
    }

    fn branch(&mut self, condition: &Cond, then: &Node, otherwise: &Node) {
        let builder = self.arithmetic.builder;
        let [yes, no, after] =
            [c"jscop.then", c"jscop.else", c"jscop.endif"].map(|name| builder.new_block(name));
        builder.branch(self.arithmetic.condition(condition), yes, no);
        for (block, node) in [(yes, then), (no, otherwise)] {
            builder.move_to(block);
            let outer = self.anchor;
            if self.is_in_loop
                && anchor::is_needed(node, self.region, self.program, self.is_in_tile)
            {
                self.anchor = Some(anchor(&self.arithmetic));
            }
            self.node(node);
            self.anchor = outer;
            builder.jump(after);
        }
        builder.move_to(after);
    }

    fn for_loop(&mut self, inner: &Loop) {
        let Some(team) = self.team.filter(|team| team.plan.private_to(inner).is_some()) else {
            let [first, limit] = [&inner.first, &inner.limit].map(|end| self.arithmetic.value(end));
            return self.iterations(inner, first, limit);
        };
        team.run(&self.arithmetic, self.storage, inner, |[first, limit], storage, team| {
            let (arithmetic, registers, team) = (self.arithmetic.clone(), Vec::new(), Some(team));
            Emitter { arithmetic, storage, registers, team, ..*self }
                .iterations(inner, first, limit);
        });
    }

    fn iterations(&mut self, inner: &Loop, first: Value, limit: Value) {
        let builder = self.arithmetic.builder;
        let (before, body, after) =
            (builder.block(), builder.new_block(c"jscop.loop"), builder.new_block(c"jscop.done"));
        builder.branch(builder.compare(Predicate::SLE, first, limit), body, after);
        builder.move_to(body);
        let counter = builder.phi(first, before);
        self.arithmetic.variables.insert(Var::Dim(inner.depth), counter);

        let is_in_tile =
            self.is_in_tile || matches!(inner.mark, Some(Mark::Vector(_) | Mark::Jam(_)));
        let was_in_tile = std::mem::replace(&mut self.is_in_tile, is_in_tile);
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
        self.node(&inner.body);
        (self.is_in_tile, self.is_in_loop) = (was_in_tile, was_in_loop);

        let next = builder.exact_add(counter, self.arithmetic.integer.constant(inner.step));
        counter.add_incoming(next, builder.block());
        builder.branch(builder.compare(Predicate::SLE, next, limit), body, after);
        let emitted = Emitted { node: inner, header: body, latch: builder.block(), is_in_tile };
        annotate(builder.function(), self.region, self.program, &emitted);
        builder.move_to(after);
    }

    fn hold(&mut self, registers: &[Register], body: &Node) {
        let builder = self.arithmetic.builder;
        for Register { cell, lanes } in registers {
            self.arithmetic.lanes = *lanes;
            let loaded = Access::new(&self.arithmetic, self.storage, cell).load();
            let value = idle::held(&self.arithmetic, builder.splat(loaded, *lanes), &cell.guard);
            let slot = builder.stack_slot(value.ty(), SLOT_ALIGNMENT);
            builder.store(value, slot, SLOT_ALIGNMENT, None);
            self.registers.push((slot, value.ty()));
        }
        self.node(body);
        for (Register { cell, lanes }, (slot, ty)) in
            registers.iter().zip(std::mem::take(&mut self.registers))
        {
            self.arithmetic.lanes = *lanes;
            let (access, value) = (
                Access::new(&self.arithmetic, self.storage, cell),
                builder.load(ty, slot, SLOT_ALIGNMENT, None),
            );
            if cell.must { access.store(value) } else { access.store_changes(value) }
        }
    }

    fn instance(&mut self, instance: &Instance, tile: Option<&Tile>) {
        self.arithmetic.lanes = instance.lanes;
        let Self { arithmetic, storage, registers, .. } = &*self;
        let cells = Places { arithmetic, storage, registers, places: &instance.places, tile };
        let Some(origin) = self.program.origins[instance.statement] else {
            return cells.write(1, cells.read(0, None), None);
        };
        let body = &self.region.bodies[origin];
        arithmetic.builder.locate_at(body.anchor);
        let (coordinates, mask) = (&instance.coordinates, arithmetic.mask(&instance.guard));
        let last_error = self.last_error.map(|last| (last, origin));
        let (guard, own) = (&instance.guard, Some(&cells));
        let anchor = self.anchor.filter(|_| anchor::converts_counter(body));
        Computation { arithmetic, coordinates, guard, mask, cells: own, anchor, last_error }
            .run(body);
    }
}
