//! Turns an arrangement into a proposal: the tree, the new arrays and the copies.
//!
//! `times` is always the list of the loops so far, as functions of the loop coordinates.

use itertools::Itertools;
use jscop_expr::{Expr, relation};
use jscop_isl::{Dim, Id, Result, Set};
use jscop_model::{Array, Leaf, Mark, Proposal, Statement, Tree};

use crate::arrange::{Arrangement, Kernel, Problem};
use crate::pack::packing;
use crate::privatize::Temporary;

pub(crate) fn proposal(
    problem: &Problem,
    arrangement: &Arrangement,
) -> Result<(Proposal, Vec<String>)> {
    let mut builder = Builder {
        problem,
        proposal: problem.scop.unchanged(),
        cells: Vec::new(),
        notes: Vec::new(),
    };
    builder.cells = problem
        .skeleton
        .members
        .iter()
        .map(|member| {
            member
                .patterns
                .iter()
                .map(|pattern| (pattern.array, pattern.subscripts.clone()))
                .collect()
        })
        .collect();
    builder.proposal.order = builder.arrangement(arrangement, &[], &[])?;
    Ok((builder.proposal, builder.notes))
}

struct Builder<'a> {
    problem: &'a Problem<'a>,
    proposal: Proposal,
    /// By member and access: the array and the subscripts that it has by now.
    cells: Vec<Vec<(usize, Option<Vec<Expr>>)>>,
    notes: Vec<String>,
}

/// What happens at one place in a kernel's loops.
enum Step {
    Loop(Expr, Option<Mark>),
    /// Packs these of the group's patterns.
    Pack(Vec<usize>),
    /// Gives the kernel's own temporaries a cell for each lane and copy.
    Privatize,
}

fn tile_loop(depth: usize, tile: u32) -> Expr {
    Expr::dim(depth).floor_div(tile.into())
}

fn private(arrays: Vec<usize>, parts: impl IntoIterator<Item = Tree>) -> Tree {
    let body = Tree::sequence(parts);
    if arrays.is_empty() { body } else { Tree::Private { arrays, body: Box::new(body) } }
}

impl Builder<'_> {
    /// `tiles` has the tile of each shared loop so far.
    fn arrangement(
        &mut self,
        arrangement: &Arrangement,
        times: &[Expr],
        tiles: &[u32],
    ) -> Result<Tree> {
        match arrangement {
            Arrangement::Sequence(parts) => parts
                .iter()
                .map(|part| self.arrangement(part, times, tiles))
                .collect::<Result<Vec<_>>>()
                .map(Tree::sequence),
            Arrangement::Kernel(kernel) => {
                self.describe(kernel);
                self.steps(kernel, &self.kernel_steps(kernel, tiles), times)
            }
            Arrangement::Shared { depth, tile, members, body, .. } => {
                let (times, tiles) =
                    ([times, &[tile_loop(*depth, *tile)]].concat(), [tiles, &[*tile]].concat());

                let spread =
                    tiles.iter().copied().enumerate().filter(|(_, tile)| *tile > 1).collect_vec();
                let ends_here = |temporary: &&Temporary| {
                    temporary.depth == tiles.len() && members.contains(&temporary.users[0])
                };
                let (arrays, copies) = self.privatize(
                    self.problem.temporaries.iter().filter(ends_here),
                    &spread,
                    &times,
                )?;
                let body = self.arrangement(body, &times, &tiles)?;
                Ok(Tree::looping(None, private(arrays, [body].into_iter().chain(copies))))
            }
        }
    }

    fn kernel_steps(&self, Kernel { shape, group, .. }: &Kernel, tiles: &[u32]) -> Vec<Step> {
        let whole = |depth: &usize| Step::Loop(Expr::dim(*depth), None);
        let is_needless = |depth: usize, tile| {
            tiles.get(depth).is_some_and(|outer| tile % outer == 0)
                || group.extents[depth].bound.is_some_and(|bound| bound <= tile)
        };
        let tile = |depth: usize| {
            shape
                .tile_of(depth)
                .filter(|tile| !is_needless(depth, *tile))
                .map(|tile| Step::Loop(tile_loop(depth, tile), None))
        };
        let (vector, jam) =
            (shape.vector.map(|(depth, _)| depth), shape.jam.map(|(depth, _)| depth));
        let (operands, others) = shape.packed.iter().partition(|position| {
            vector.is_some_and(|depth| group.patterns[**position].moves_with(depth))
        });
        let mut steps = shape.leading.iter().map(whole).collect_vec();
        steps.extend(vector.into_iter().chain(shape.inner.first().copied()).filter_map(tile));
        steps.push(Step::Pack(operands));
        steps.extend(shape.rows.iter().map(whole).chain(jam.and_then(tile)));
        steps.push(Step::Pack(others));

        let mut groups = shape
            .jam
            .map(|(depth, copies)| (depth, copies, Some(Mark::Jam(copies))))
            .into_iter()
            .collect_vec();
        groups.extend(
            shape
                .vector
                .map(|(depth, lanes)| (depth, lanes, (lanes > 1).then_some(Mark::Vector(lanes)))),
        );
        let is_stock = self.problem.scop.is_stock();
        if is_stock || !group.in_tile.is_empty() {
            steps.extend(
                groups.iter().map(|(depth, count, _)| Step::Loop(tile_loop(*depth, *count), None)),
            );
            groups.retain(|(.., mark)| mark.is_some());
            steps.push(Step::Privatize);
        }
        let groups = groups
            .into_iter()
            .map(|(depth, _, mark)| Step::Loop(Expr::dim(depth), mark.filter(|_| !is_stock)));
        // Flat maps have no marks, so the lanes and copies are loops of their own there.
        if is_stock {
            steps.extend(shape.inner.iter().map(whole).chain(groups));
        } else {
            steps.extend(groups.chain(shape.inner.iter().map(whole)));
        }
        steps
    }

    fn steps(&mut self, kernel: &Kernel, steps: &[Step], times: &[Expr]) -> Result<Tree> {
        let Some((step, rest)) = steps.split_first() else {
            return Ok(Tree::sequence(
                kernel.members.iter().map(|member| self.leaf(*member, times)),
            ));
        };
        match step {
            Step::Loop(time, mark) => Ok(Tree::looping(
                *mark,
                self.steps(kernel, rest, &[times, std::slice::from_ref(time)].concat())?,
            )),
            Step::Pack(positions) => {
                let (arrays, copies): (Vec<_>, Vec<_>) = positions
                    .iter()
                    .map(|position| self.pack(kernel, *position, times))
                    .collect::<Result<_>>()?;
                Ok(private(arrays, copies.into_iter().chain([self.steps(kernel, rest, times)?])))
            }
            Step::Privatize => {
                let spread = kernel
                    .shape
                    .jam
                    .into_iter()
                    .chain(kernel.shape.vector)
                    .filter(|(_, count)| *count > 1)
                    .collect_vec();
                let own = self
                    .problem
                    .temporaries
                    .iter()
                    .filter(|temporary| kernel.group.in_tile.contains(&temporary.array));
                let (arrays, copies) = self.privatize(own, &spread, times)?;
                Ok(private(arrays, [self.steps(kernel, rest, times)?].into_iter().chain(copies)))
            }
        }
    }

    fn leaf(&self, member: usize, times: &[Expr]) -> Tree {
        let member = self.problem.member(member);
        let space = self.proposal.statements[member.statement].domain.space();
        let times =
            times.iter().map(|time| time.at(&member.counters).to_function(&space)).collect();
        Tree::Leaf(Leaf { statement: member.statement, filter: space.universe(), times })
    }

    fn new_array(&mut self, like: usize, purpose: &str, sizes: Vec<Expr>) -> usize {
        let model = &self.proposal.arrays[like];
        let name = self.unused_name(&format!("{}_{purpose}", model.name));
        let array = Array {
            name,
            sizes: sizes.into_iter().map(Some).collect(),
            live: false,
            variable: None,
            element: model.element.clone(),
        };
        self.proposal.arrays.push(array);
        self.proposal.arrays.len() - 1
    }

    fn unused_name(&self, wish: &str) -> String {
        let is_free = |name: &String| {
            self.proposal.arrays.iter().all(|array| array.name != *name)
                && self.proposal.statements.iter().all(|statement| statement.name != *name)
        };
        std::iter::once(wish.to_owned())
            .chain((2..).map(|number| format!("{wish}{number}")))
            .find(is_free)
            .expect("the numbers do not run out")
    }

    fn redirect(&mut self, member: usize, position: usize, array: usize, subscripts: Vec<Expr>) {
        let own = self.problem.member(member);
        let by_instance =
            subscripts.iter().map(|subscript| subscript.at(&own.counters)).collect_vec();
        let statement = &mut self.proposal.statements[own.statement];
        statement.accesses[position].relation = relation(
            &statement.domain.space(),
            Some(&self.proposal.arrays[array].name),
            &by_instance,
        );
        statement.accesses[position].array = array;
        self.cells[member][position] = (array, Some(subscripts));
    }

    /// Adds a copy with one instance for each value that `times` and the coordinates of `loops` take
    /// in `points`. The cells depend on no coordinates but those and the `fixed` ones.
    fn copy(
        &mut self,
        name: &str,
        points: &Set,
        times: &[Expr],
        loops: &[(usize, Option<Mark>)],
        cells: [(usize, &[Expr]); 2],
    ) -> Result<Tree> {
        let name = Id::new(&self.unused_name(name));
        let is_used = |depth: &usize| {
            cells
                .iter()
                .flat_map(|(_, subscripts)| *subscripts)
                .any(|subscript| subscript.uses(&jscop_expr::Var::Dim(*depth)))
        };
        let dimensions = points.dim(Dim::Out)?;
        let fixed = (0..dimensions).filter(|depth| {
            is_used(depth)
                && loops.iter().all(|(own, _)| own != depth)
                && !times.contains(&Expr::dim(*depth))
        });
        let coordinates = times
            .iter()
            .cloned()
            .chain(loops.iter().map(|(depth, _)| *depth).chain(fixed).map(Expr::dim))
            .collect_vec();
        let domain = points
            .apply(&relation(&points.space(), None, &coordinates))
            .coalesce()
            .detect_equalities()
            .remove_redundancies()
            .with_tuple(&name);
        let renamed = (0..dimensions)
            .map(|depth| {
                Expr::dim(
                    coordinates.iter().rposition(|known| *known == Expr::dim(depth)).unwrap_or(0),
                )
            })
            .collect_vec();
        let space = domain.space();
        let [read, write] = cells.map(|(array, subscripts)| {
            let subscripts =
                subscripts.iter().map(|subscript| subscript.at(&renamed)).collect_vec();
            (array, relation(&space, Some(&self.proposal.arrays[array].name), &subscripts))
        });
        self.proposal.statements.push(Statement::copy(domain, read, write));
        let times = (0..times.len() + loops.len())
            .map(|position| Expr::dim(position).to_function(&space))
            .collect();
        let leaf = Tree::Leaf(Leaf {
            statement: self.proposal.statements.len() - 1,
            filter: space.universe(),
            times,
        });
        Ok(loops.iter().rev().fold(leaf, |body, (_, mark)| Tree::looping(*mark, body)))
    }

    /// The buffer, and the loops that fill it.
    fn pack(&mut self, kernel: &Kernel, position: usize, times: &[Expr]) -> Result<(usize, Tree)> {
        let pattern = &kernel.group.patterns[position];
        let packing = packing(kernel, pattern);
        let buffer = self.new_array(pattern.array, "packed", packing.sizes);
        let readers = kernel.members.iter().flat_map(|member| {
            self.problem
                .member(*member)
                .patterns
                .iter()
                .positions(|other| other.is_same_cell(pattern))
                .map(|access| (*member, access))
        });
        let readers = readers.collect_vec();
        let (source, subscripts) = self.cells[readers[0].0][readers[0].1].clone();
        for (member, access) in &readers {
            self.redirect(*member, *access, buffer, packing.subscripts.clone());
        }
        let points = readers
            .iter()
            .map(|(member, _)| self.problem.member(*member).iterations.clone())
            .reduce(|all, some| all.union(&some));
        let cells = [
            (source, subscripts.as_deref().unwrap_or_default()),
            (buffer, &packing.subscripts[..]),
        ];
        Ok((
            buffer,
            self.copy("Pack", &points.expect("the operand is read"), times, &packing.loops, cells)?,
        ))
    }

    /// Gives each temporary a copy for each offset within the tiles of `spread`: the new arrays, and
    /// the loops that store the final values of those that are live.
    fn privatize<'t>(
        &mut self,
        temporaries: impl Iterator<Item = &'t Temporary>,
        spread: &[(usize, u32)],
        times: &[Expr],
    ) -> Result<(Vec<usize>, Vec<Tree>)> {
        let (mut arrays, mut copies) = (Vec::new(), Vec::new());
        for temporary in temporaries {
            let spread = spread.iter().filter(|(depth, _)| *depth < temporary.depth).collect_vec();
            if spread.is_empty() {
                continue;
            }
            let offsets = spread
                .iter()
                .map(|(depth, tile)| Expr::dim(*depth).modulo((*tile).into()))
                .collect_vec();
            let sizes = spread
                .iter()
                .map(|(_, tile)| Expr::from(i128::from(*tile)))
                .chain(temporary.sizes.iter().cloned());
            let array = self.new_array(temporary.array, "private", sizes.collect());
            for &member in &temporary.users {
                for (position, (_, subscripts)) in self.cells[member]
                    .clone()
                    .into_iter()
                    .enumerate()
                    .filter(|(_, (old, _))| *old == temporary.array)
                {
                    self.redirect(
                        member,
                        position,
                        array,
                        [offsets.clone(), subscripts.unwrap_or_default()].concat(),
                    );
                }
            }
            if let Some(last_writes) = &temporary.last_writes {
                let points = last_writes.without_tuple(Dim::Out).wrap().flatten();
                let shared = last_writes.dim(Dim::In)?;
                let own = shared..shared + temporary.sizes.len();
                let cell = own.clone().map(Expr::dim).collect_vec();
                let loops = own.map(|depth| (depth, None)).collect_vec();
                copies.push(self.copy(
                    "Keep",
                    &points,
                    times,
                    &loops,
                    [(array, &[&offsets[..], &cell].concat()), (temporary.array, &cell)],
                )?);
            }
            self.notes.push(format!(
                "`{}` is private to each iteration",
                self.proposal.arrays[temporary.array].source_name()
            ));
            arrays.push(array);
        }
        Ok((arrays, copies))
    }

    fn describe(&mut self, Kernel { members, group, shape, .. }: &Kernel) {
        let names = members
            .iter()
            .map(|member| &self.proposal.statements[self.problem.member(*member).statement].name)
            .join(" and ");
        let mut parts = Vec::new();
        parts.extend(
            shape
                .vector
                .filter(|(_, lanes)| *lanes > 1)
                .map(|(depth, lanes)| format!("loop {depth} in {lanes} lanes")),
        );
        parts.extend(shape.jam.map(|(depth, copies)| format!("loop {depth} jammed by {copies}")));
        parts.extend(
            group.own.iter().filter_map(|depth| {
                Some(format!("loop {depth} tiled by {}", shape.tile_of(*depth)?))
            }),
        );
        parts.extend(shape.packed.iter().map(|position| {
            format!(
                "`{}` packed",
                self.proposal.arrays[group.patterns[*position].array].source_name()
            )
        }));
        if !parts.is_empty() {
            self.notes.push(format!("{names}: {}", parts.into_iter().unique().join(", ")));
        }
    }
}
