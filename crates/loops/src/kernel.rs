//! Statements that run at the same positions, with the loops that they accumulate over.
//!
//! The loops scan a superset of the positions, in whole tiles of copies and lanes. A full tile runs
//! with no tests; any other runs the same code under masks.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_isl::{AstNode, Dim, Id, Result, Set};
use jscop_model::Mark;

use crate::ast::{self, Calls};
use crate::placement::{PlacedAccess, Placement, Shape};
use crate::registers::{self, Accumulator, uses};
use crate::{Cell, Instance, Node, Place, Register};

pub(crate) struct Kernel {
    group: Vec<Placement>,
    shape: Shape,
    marks: Vec<Option<Mark>>,
    /// How many loops are outside the kernel.
    depth: usize,
    accumulators: Vec<Accumulator>,
    /// The iterations of the outer loops that call the kernel.
    calls: Set,
    /// The kernel's own loops, if it has any.
    loops: Option<AstNode>,
    /// Whether those loops run at all.
    runs: Cond,
    /// For each list of dimensions, whether some value of them makes a position an instance.
    guards: BTreeMap<Vec<usize>, Cond>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Full,
    Masked,
    /// Each iteration of the kernel's own loops is full or not.
    Either,
}

impl Kernel {
    /// The kernel may take the loops from `outermost` on for its own.
    pub fn new(
        mut group: Vec<Placement>,
        marks: &[Option<Mark>],
        outermost: usize,
        known: &Set,
    ) -> Result<Self> {
        registers::mark_apart(&mut group)?;
        let shape = group[0].shape.clone();
        let outermost = if shape.loops > marks.len() { shape.loops } else { outermost };
        let (depth, accumulators) = registers::find(&group, outermost)?;
        let positions = group[0].positions.clone();
        let points = shape.dimensions() - shape.loops;
        let outer_part = |set: &Set, kept: usize, dropped: usize| match dropped {
            0 => set.clone(),
            _ => set.project_out(Dim::Out, kept, dropped).remove_divs().coalesce(),
        };
        let tiles = outer_part(&positions, shape.loops, points);
        let own_loops = shape.loops - depth;
        let calls = outer_part(&tiles, depth, own_loops);

        let mut kernel = Self {
            group,
            shape,
            marks: marks.to_vec(),
            depth,
            accumulators,
            calls,
            loops: None,
            runs: Cond::TRUE,
            guards: BTreeMap::new(),
        };
        if own_loops > 0 {
            kernel.runs =
                Cond::from_set(&tiles.project_out(Dim::Out, depth, own_loops).gist(&kernel.calls))?;
            let scanned = ast::with_outer_counters(&tiles, depth)?.with_tuple(&Id::new("tile"));
            let inside = |body, position| {
                ast::inside_loop(&body, [&scanned].into_iter(), position).with_atomic_outer_loop()
            };
            let schedule = (0..own_loops).rev().fold(scanned.to_union().to_schedule(), inside);
            let given = ast::with_outer_counters(&kernel.calls, depth)?.params().intersect(known);
            kernel.loops = Some(ast::scan(&schedule, &given, depth..kernel.shape.loops));
        }
        kernel.find_guards(&positions, &tiles)?;
        Ok(kernel)
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn calls(&self) -> &Set {
        &self.calls
    }

    pub fn is_tile(&self) -> bool {
        self.shape.dimensions() > self.shape.loops
    }

    pub fn mark(&self, depth: usize) -> Option<Mark> {
        let is_done = self.shape.is_unrolled && depth + 1 == self.marks.len();
        self.marks.get(depth).copied().flatten().filter(|_| !is_done)
    }

    /// The copies and the lane that the subscripts do not depend on.
    fn ignored(&self, subscripts: &[Expr]) -> Vec<usize> {
        self.shape
            .points()
            .map(|(dimension, _)| dimension)
            .filter(|dimension| !uses(subscripts, *dimension))
            .collect()
    }

    fn ignored_by_register(&self, accumulator: &Accumulator) -> Vec<usize> {
        (self.depth..self.shape.loops).chain(self.ignored(&accumulator.subscripts)).collect()
    }

    /// A cell that several copies share is guarded once for all of them, so it is loaded once.
    fn find_guards(&mut self, positions: &Set, tiles: &Set) -> Result<()> {
        let accesses = self.group.iter().flat_map(|placement| &placement.accesses);
        let wanted = accesses.filter_map(|access| Some(self.ignored(access.subscripts.as_ref()?)));
        let wanted = wanted.chain(
            self.accumulators.iter().map(|accumulator| self.ignored_by_register(accumulator)),
        );
        let in_tile = self.shape.points().flat_map(|(dimension, count)| {
            [
                Cond::at_most(0, Expr::dim(dimension)),
                Cond::less(Expr::dim(dimension), i128::from(count)),
            ]
        });
        let in_tile = Cond::all(in_tile).to_set(&positions.space());
        let widened = |set: &Set| {
            Ok(set
                .add_dims(Dim::Out, self.shape.dimensions() - set.dim(Dim::Out)?)
                .intersect(&in_tile))
        };
        let mut guards = BTreeMap::new();
        for ignored in wanted.chain([Vec::new()]).unique() {
            let is_outside_loops =
                ignored.first().is_some_and(|dimension| *dimension < self.shape.loops);
            let given = widened(if is_outside_loops { &self.calls } else { tiles })?;
            let touched = ignored
                .iter()
                .fold(positions.clone(), |set, dimension| set.eliminate(Dim::Out, *dimension, 1));
            let is_trivial = !self.is_tile() && !is_outside_loops;
            guards.insert(
                ignored,
                if is_trivial { Cond::TRUE } else { Cond::from_set(&touched.gist(&given))? },
            );
        }
        self.guards = guards;
        Ok(())
    }

    fn guard(&self) -> &Cond {
        &self.guards[&Vec::new()]
    }

    /// A condition on the loops under which every copy and lane is an instance.
    fn is_full(&self, guard: &Cond) -> Cond {
        match guard {
            Cond::All(parts) => Cond::all(parts.iter().map(|part| self.is_full(part))),
            Cond::Any(parts) => Cond::any(parts.iter().map(|part| self.is_full(part))),
            Cond::Zero(value) => {
                self.is_full(&Cond::all([Cond::at_most(value, 0), Cond::at_most(0, value)]))
            }
            Cond::NonNegative(value) => {
                let least =
                    self.shape.points().try_fold(value.clone(), |value, (dimension, count)| {
                        let falls = value.constant_stride(&Var::Dim(dimension))? < 0;
                        Some(value.with(
                            &Var::Dim(dimension),
                            &i128::from(if falls { count - 1 } else { 0 }).into(),
                        ))
                    });
                least.map_or(Cond::FALSE, Cond::non_negative)
            }
        }
    }

    fn varies_in_own_loops(&self, condition: &Cond) -> bool {
        (self.depth..self.shape.loops).any(|dimension| condition.uses(&Var::Dim(dimension)))
    }

    /// The code for one call, where `outer` gives the counters of the loops around it.
    pub fn expand(&self, outer: &[Expr]) -> Result<Node> {
        let Some(loops) = &self.loops else { return Ok(self.tile(outer, Version::Either)) };
        let version = |version| {
            let body = ast::read(loops, outer, &Body { kernel: self, outer, version })?;
            Ok(Node::Hold { registers: self.registers(outer, version), body: Box::new(body) })
        };
        if self.varies_in_own_loops(self.guard()) {
            return version(Version::Either);
        }
        let (full, masked) = (version(Version::Full)?, version(Version::Masked)?);
        let both = Node::branch(self.is_full(self.guard()).at(outer), || full, || masked);
        Ok(Node::branch(self.runs.at(outer), || both, || Node::NOTHING))
    }

    /// Every choice of copies, in order, with the `ignored` ones at zero.
    fn choices(&self, ignored: &[usize]) -> Vec<Vec<u32>> {
        let copies = self.shape.points().take(self.shape.copies.len());
        let ranges = copies
            .map(|(dimension, count)| 0..if ignored.contains(&dimension) { 1 } else { count });
        ranges.multi_cartesian_product().collect()
    }

    /// `loops` may stop short of the kernel's own loops, for cells that those do not move.
    fn position(&self, loops: &[Expr], copies: &[u32]) -> Vec<Expr> {
        let mut position = loops.to_vec();
        position.resize(self.shape.loops, Expr::default());
        position.extend(copies.iter().map(|copy| Expr::from(i128::from(*copy))));
        position.push(Var::Lane.into());
        position
    }

    /// Each register's accumulator and choice of copies.
    fn register_names(&self) -> impl Iterator<Item = (usize, Vec<u32>)> {
        self.accumulators.iter().enumerate().flat_map(|(index, accumulator)| {
            self.choices(&self.ignored(&accumulator.subscripts))
                .into_iter()
                .map(move |copies| (index, copies))
        })
    }

    fn registers(&self, outer: &[Expr], version: Version) -> Vec<Register> {
        let register = |(index, copies): (usize, Vec<u32>)| {
            let (accumulator, position) =
                (&self.accumulators[index], self.position(outer, &copies));
            let guard = if version == Version::Full {
                &Cond::TRUE
            } else {
                &self.guards[&self.ignored_by_register(accumulator)]
            };
            Register {
                cell: Cell {
                    must: accumulator.must,
                    is_write: true,
                    ..cell(accumulator.array, &accumulator.subscripts, guard, &position)
                },
                lanes: self.shape.lanes.unwrap_or(1),
            }
        };
        self.register_names().map(register).collect()
    }

    fn tile(&self, loops: &[Expr], version: Version) -> Node {
        if version == Version::Either {
            let is_full = self.is_full(self.guard()).at(loops);
            return Node::branch(
                is_full,
                || self.tile(loops, Version::Full),
                || self.tile(loops, Version::Masked),
            );
        }
        let is_masked = version == Version::Masked;
        let runs = self.group.iter().cartesian_product(self.choices(&[]));
        let in_order = runs.sorted_by_key(|(_, copies)| {
            copies.first().copied().filter(|_| self.shape.is_unrolled)
        });
        let instances = in_order.filter_map(|(placement, copies)| {
            let position = self.position(loops, &copies);
            let guard = if is_masked { self.guard().at(&position) } else { Cond::TRUE };
            // Without lanes, a branch is cheaper than guarding each access.
            let (test, guard) =
                if self.shape.lanes.is_none() { (guard, Cond::TRUE) } else { (Cond::TRUE, guard) };
            let is_masked = is_masked && self.shape.lanes.is_some();
            let place = |access| self.place(access, &position, &copies, is_masked);
            let is_possible =
                [&test, &guard].iter().all(|holds| holds.as_constant() != Some(false));
            let run = || {
                Node::Run(Instance {
                    statement: placement.statement,
                    lanes: self.shape.lanes.unwrap_or(1),
                    guard,
                    coordinates: placement
                        .coordinates
                        .iter()
                        .map(|coordinate| coordinate.at(&position))
                        .collect(),
                    places: placement.accesses.iter().map(place).collect(),
                })
            };
            is_possible.then(|| Node::branch(test, run, || Node::NOTHING))
        });
        Node::Block(instances.collect())
    }

    fn place(
        &self,
        access: &PlacedAccess,
        position: &[Expr],
        copies: &[u32],
        is_masked: bool,
    ) -> Place {
        let Some(subscripts) = &access.subscripts else { return Place::Somewhere(access.array) };
        let ignored = self.ignored(subscripts);
        let Some(accumulator) =
            self.accumulators.iter().position(|accumulator| accumulator.serves(access))
        else {
            let guard = match (is_masked, access.is_write) {
                (false, _) => &Cond::TRUE,
                (true, true) => self.guard(),
                (true, false) => &self.guards[&ignored],
            };
            let cell = cell(access.array, subscripts, guard, position);
            return Place::Memory(Cell {
                must: access.must,
                is_write: access.is_write,
                is_apart: access.is_apart,
                ..cell
            });
        };
        let own_copies = (self.shape.loops..)
            .zip(copies)
            .map(|(dimension, copy)| if ignored.contains(&dimension) { 0 } else { *copy });
        let name = (accumulator, own_copies.collect());
        let index = self
            .register_names()
            .position(|other| other == name)
            .expect("every choice has a register");
        // A lane that is never an instance is never stored, so it may compute anything.
        let is_sometimes = |part: &&Cond| {
            self.varies_in_own_loops(part)
                || ignored.iter().any(|dimension| part.uses(&Var::Dim(*dimension)))
        };

        Place::Register {
            index,
            guard: Cond::all(
                self.guard().conjuncts().iter().filter(is_sometimes).filter(|_| is_masked).cloned(),
            )
            .at(position),
        }
    }
}

fn cell(array: usize, subscripts: &[Expr], guard: &Cond, position: &[Expr]) -> Cell {
    let subscripts = subscripts.iter().map(|subscript| subscript.at(position)).collect();
    Cell { guard: guard.at(position), ..Cell::certain(array, subscripts) }
}

/// What stands inside a kernel's own loops.
struct Body<'a> {
    kernel: &'a Kernel,
    outer: &'a [Expr],
    version: Version,
}

impl Calls for Body<'_> {
    fn expand(&self, _: &str, inner: &[Expr]) -> Result<Node> {
        Ok(self.kernel.tile(&[self.outer, inner].concat(), self.version))
    }

    fn mark(&self, _: &str, depth: usize) -> Option<Mark> {
        self.kernel.mark(depth)
    }
}
