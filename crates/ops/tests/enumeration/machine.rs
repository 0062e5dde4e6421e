//! Interprets generated loops, with their lanes, guards and registers.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jscop_expr::{Atom, Cond, Expr, Var};
use jscop_loops::{self as loops, Node, Place};
use jscop_model::Mark;

use crate::oracle::Oracle;
use crate::program::Cell;
use crate::run::{Instance, Memory, Value, events, execute};

/// Panics unless the loops run each instance once, touch only what the candidate touches, and
/// leave the live cells as the original does.
pub fn compare(oracle: &Oracle, body: &Node, n: i64) {
    let (old_events, new_events) = (events(oracle.original, n), events(oracle.candidate, n));
    let (_, expected) = execute(oracle.original, n, &old_events, &oracle.commutes);
    let (touches, _) = execute(oracle.candidate, n, &new_events, &oracle.commutes);
    let mut machine = Machine {
        oracle,
        n,
        allowed: touches
            .into_iter()
            .flat_map(|touch| {
                [false, touch.is_write].map(|writes| (touch.location.0.clone(), writes))
            })
            .collect(),
        counters: BTreeMap::new(),
        lane: 0,
        registers: Vec::new(),
        memory: Memory::default(),
        ran: Vec::new(),
    };
    machine.node(body);
    let instances = new_events.into_iter().map(|event| event.instance).sorted().collect_vec();
    machine.ran.sort();
    assert_eq!(machine.ran, instances, "the instances that ran for n = {n}");
    assert_eq!(
        machine.memory.differences(&expected, oracle.original),
        [],
        "live cells for n = {n}"
    );
}

struct Machine<'a> {
    oracle: &'a Oracle<'a>,
    n: i64,
    /// The cells that may be read, and with `true` those that may be written.
    allowed: BTreeSet<(Cell, bool)>,
    counters: BTreeMap<usize, i128>,
    lane: usize,
    /// By register and lane.
    registers: Vec<Vec<Value>>,
    memory: Memory,
    ran: Vec<Instance>,
}

impl Machine<'_> {
    fn value(&self, expression: &Expr) -> i128 {
        let atom = |atom: &Atom| match atom {
            Atom::Var(Var::Dim(depth)) => self.counters[depth],
            Atom::Var(Var::Lane) => self.lane as i128,
            Atom::Var(Var::Param(_)) => self.n.into(),
            Atom::FloorDiv(dividend, divisor) => self.value(dividend).div_euclid(*divisor),
            Atom::Min(a, b) => self.value(a).min(self.value(b)),
            Atom::Max(a, b) => self.value(a).max(self.value(b)),
            Atom::Select(condition, a, b) => self.value(if self.holds(condition) { a } else { b }),
        };
        expression
            .terms()
            .map(|(atoms, factor)| factor * atoms.iter().map(atom).product::<i128>())
            .sum()
    }

    fn values(&self, expressions: &[Expr]) -> Vec<i64> {
        expressions.iter().map(|expression| self.value(expression) as i64).collect()
    }

    fn holds(&self, condition: &Cond) -> bool {
        match condition {
            Cond::NonNegative(value) => self.value(value) >= 0,
            Cond::Zero(value) => self.value(value) == 0,
            Cond::All(parts) => parts.iter().all(|part| self.holds(part)),
            Cond::Any(parts) => parts.iter().any(|part| self.holds(part)),
        }
    }

    /// `None` for a lane that the guard masks.
    fn cell(&self, cell: &loops::Cell, writes: bool) -> Option<Cell> {
        let touched =
            self.holds(&cell.guard).then(|| (cell.array, self.values(&cell.subscripts)))?;
        let n = self.n;
        assert!(
            self.allowed.contains(&(touched.clone(), writes)),
            "{touched:?} is touched for n = {n}"
        );
        Some(touched)
    }

    fn load(&self, cell: &loops::Cell) -> Value {
        self.cell(cell, false).map_or(Value::of("masked"), |cell| self.memory.get(&(cell, None)))
    }

    fn store(&mut self, cell: &loops::Cell, value: Value) {
        if let Some(cell) = self.cell(cell, true) {
            self.memory.set((cell, None), value);
        }
    }

    fn in_lanes<T>(&mut self, lanes: u32, mut work: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let in_lane = |lane| {
            self.lane = lane;
            work(self)
        };
        (0..lanes as usize).map(in_lane).collect()
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Block(children) => children.iter().for_each(|child| self.node(child)),
            Node::If { condition, then, otherwise } => {
                self.node(if self.holds(condition) { then } else { otherwise });
            }
            Node::For(inner) => {
                let range = self.value(&inner.first)..=self.value(&inner.limit);
                let mut iterations = range.step_by(inner.step as usize).collect_vec();
                if inner.mark == Some(Mark::Parallel) {
                    iterations.reverse();
                }
                for iteration in iterations {
                    self.counters.insert(inner.depth, iteration);
                    self.node(&inner.body);
                }
            }
            Node::Hold { registers, body } => {
                let loaded = registers
                    .iter()
                    .map(|held| self.in_lanes(held.lanes, |this| this.load(&held.cell)));
                self.registers = loaded.collect();
                self.node(body);
                for (held, values) in registers.iter().zip(std::mem::take(&mut self.registers)) {
                    self.in_lanes(held.lanes, |this| this.store(&held.cell, values[this.lane]));
                }
            }
            Node::Run(instance) => self.run(instance),
        }
    }

    /// Each access is made for all lanes before the next, as vector code does.
    fn run(&mut self, run: &loops::Instance) {
        let statement = &self.oracle.candidate.statements[run.statement];
        let instances = self.in_lanes(run.lanes, |this| {
            this.holds(&run.guard).then(|| (run.statement, this.values(&run.coordinates)))
        });
        let mut reads = vec![Vec::new(); instances.len()];
        for (position, (place, access)) in run.places.iter().zip(&statement.accesses).enumerate() {
            self.in_lanes(run.lanes, |this| {
                let (lane, commutes) = (this.lane, this.oracle.commutes[run.statement]);
                let mut touch = |found| match &instances[lane] {
                    Some(at) if access.is_write => Some(Value::stored(
                        statement,
                        (at, position),
                        &reads[lane],
                        found,
                        commutes,
                    )),
                    None if access.is_write => Some(Value::of("no instance")),
                    _ => {
                        reads[lane].push(found);
                        None
                    }
                };
                match place {
                    Place::Memory(cell) => {
                        touch(this.load(cell))
                            .into_iter()
                            .for_each(|value| this.store(cell, value));
                    }
                    Place::Register { index, guard } => {
                        if let Some(value) =
                            touch(this.registers[*index][lane]).filter(|_| this.holds(guard))
                        {
                            this.registers[*index][lane] = value;
                        }
                    }
                    Place::Somewhere(_) => {
                        // The generated code keeps the original's address for such an access.
                        let own =
                            &this.oracle.original.statements[run.statement].accesses[position];
                        for cell in instances[lane].iter().flat_map(|at| own.cells(this.n, &at.1)) {
                            let location = (cell, None);
                            if let Some(value) = touch(this.memory.get(&location)) {
                                this.memory.set(location, value);
                            }
                        }
                    }
                }
            });
        }
        self.ran.extend(instances.into_iter().flatten());
    }
}
