//! Turns an arrangement into a proposal.
//!
//! `times` is always the list of the loops so far, as functions of the loop coordinates. Above the
//! kernels, there is one such list for each member.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::Result;
use jscop_model::{Leaf, Mark, Proposal, Tree};

use crate::layout::around::{Around, Strip, Strips};
use crate::layout::arrangement::{Arrangement, Kernel};
use crate::layout::steps::script;
use crate::nests::privatize::Temporary;
use crate::nests::problem::Problem;
use crate::outcome::Outcome;
use crate::profile::pattern::Pattern;

/// What is still open stays as it stands.
pub(crate) fn outcome(problem: &Problem, arrangement: &Arrangement) -> Result<Outcome> {
    let (mut proposal, notes) = inside_loops(problem, arrangement, &Around::default())?;
    for (position, whole) in problem.wholes.iter().enumerate() {
        match *whole {
            None => proposal.statements[position].is_copy = true,
            Some(whole) if whole == position => {}
            Some(whole) => {
                _ = proposal.parts.insert(position, proposal.statements[whole].name.clone())
            }
        }
    }
    let history = problem.history.iter().map(|taken| taken.note.clone()).dedup();
    Ok(Outcome {
        proposal: Some(proposal),
        notes: history.chain(notes).collect(),
        steps: Some(script(problem, arrangement)),
        ..Outcome::default()
    })
}

/// The order is only what stands within the untiled loops of `around`.
pub(crate) fn inside_loops(
    problem: &Problem,
    arrangement: &Arrangement,
    around: &Around,
) -> Result<(Proposal, Vec<String>)> {
    let as_it_stands =
        |members: &[usize], around: &Around| Arrangement::as_it_stands(problem, members, around);
    let (closed, members) = (arrangement.closed(around, as_it_stands), &problem.skeleton.members);
    let cell = |pattern: &Pattern| (pattern.array, pattern.subscripts.clone());
    let mut builder = Builder {
        problem,
        proposal: problem.scop.unchanged(),
        cells: members.iter().map(|member| member.patterns.iter().map(cell).collect()).collect(),
        notes: Vec::new(),
        strips: Vec::new(),
    };
    let times = vec![(0..around.depth()).map(Expr::dim).collect(); members.len()];
    builder.proposal.order = builder.arrangement(&closed, &times, &vec![1; around.depth()])?;
    Ok((builder.proposal, builder.notes))
}

pub(crate) struct Builder<'a> {
    pub problem: &'a Problem,
    pub proposal: Proposal,
    /// By member and access: the array and the subscripts that it has by now.
    pub cells: Vec<Vec<(usize, Option<Vec<Expr>>)>>,
    pub notes: Vec<String>,

    /// Those around the loops at hand.
    strips: Vec<Strip>,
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

/// Adds a loop to the list of each member that is in it.
fn inside(times: &[Vec<Expr>], time: impl Fn(usize) -> Option<Expr>) -> Vec<Vec<Expr>> {
    let longer =
        |(member, own): (usize, &Vec<Expr>)| own.iter().cloned().chain(time(member)).collect();
    times.iter().enumerate().map(longer).collect()
}

fn private(arrays: Vec<usize>, parts: impl IntoIterator<Item = Tree>) -> Tree {
    let body = Tree::sequence(parts);
    if arrays.is_empty() { body } else { Tree::Private { arrays, body: Box::new(body) } }
}

impl Builder<'_> {
    /// Whether the loops at hand reuse each scalar in another order than the original did.
    pub fn reorders_scalars(&self) -> bool {
        self.problem.skeleton.is_reordered || !self.strips.is_empty()
    }

    /// `tiles` has the tile of each shared loop so far.
    fn arrangement(
        &mut self,
        arrangement: &Arrangement,
        times: &[Vec<Expr>],
        tiles: &[u32],
    ) -> Result<Tree> {
        match arrangement {
            Arrangement::Open(_) => unreachable!("it was closed"),
            Arrangement::Sequence(parts) => parts
                .iter()
                .map(|part| self.arrangement(part, times, tiles))
                .collect::<Result<Vec<_>>>()
                .map(Tree::sequence),
            Arrangement::Kernel(kernel) => {
                self.describe(kernel);
                self.steps(kernel, &self.kernel_steps(kernel, tiles), &times[kernel.members[0]])
            }
            Arrangement::Strips(Strips { loops: strips, purpose, .. }, body) => {
                let members = strips[0].positions.keys().copied().collect_vec();
                self.notes.push(format!("{}: {purpose}", self.names(&members)));
                let times = strips.iter().fold(times.to_vec(), |times, strip| {
                    inside(&times, |member| strip.time(member))
                });
                let before = self.strips.len();
                self.strips.extend_from_slice(strips);
                let kept = self.keep_resident(&strips[0], &times[members[0]])?;
                let mut body = self.arrangement(body, &times, tiles)?;
                if let Some((buffer, [fill, drain])) = kept {
                    body = private(vec![buffer], [fill, body, drain]);
                }
                self.strips.truncate(before);
                Ok(strips.iter().fold(body, |body, _| Tree::looping(None, body)))
            }
            Arrangement::Shared { depth, tile, members, body, .. } => {
                let (times, tiles) =
                    (inside(times, |_| Some(tile_loop(*depth, *tile))), [tiles, &[*tile]].concat());

                let spread =
                    tiles.iter().copied().enumerate().filter(|(_, tile)| *tile > 1).collect_vec();
                let ends_here = |temporary: &&Temporary| {
                    temporary.depth == tiles.len() && members.contains(&temporary.users[0])
                };
                let (arrays, copies) = self.privatize(
                    self.problem.temporaries.iter().filter(ends_here),
                    &spread,
                    &times[members[0]],
                )?;
                let body = self.arrangement(body, &times, &tiles)?;
                Ok(Tree::looping(None, private(arrays, [body].into_iter().chain(copies))))
            }
        }
    }

    fn kernel_steps(
        &self,
        Kernel { members, shape, group, .. }: &Kernel,
        tiles: &[u32],
    ) -> Vec<Step> {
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
        let delay = jam.map_or(Expr::default(), |jam| Expr::dim(jam) * i128::from(shape.skew));
        let trailing = |depth: &usize| {
            let unroll = shape
                .unroll
                .filter(|_| shape.inner.last() == Some(depth) && !self.problem.scop.is_stock());
            Step::Loop(Expr::dim(*depth) + &delay, unroll.map(Mark::Unroll))
        };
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
        // Groups of lanes and copies start where the strips do.
        let aligned = |depth: usize| {
            let strip = self.strips.iter().rev().find_map(|strip| strip.sliding(members[0], depth));
            strip
                .filter(|_| shape.packed.is_empty() && shape.tile_of(depth).is_none())
                .cloned()
                .unwrap_or(Expr::dim(depth))
        };
        let is_stock = self.problem.scop.is_stock();
        if is_stock || !group.in_tile.is_empty() {
            steps.extend(groups.iter().map(|(depth, count, _)| {
                Step::Loop(aligned(*depth).floor_div((*count).into()), None)
            }));
            groups.retain(|(.., mark)| mark.is_some());
            steps.push(Step::Privatize);
        }
        let groups = groups
            .into_iter()
            .map(|(depth, _, mark)| Step::Loop(aligned(depth), mark.filter(|_| !is_stock)));
        // Flat maps have no marks, so the lanes and copies are loops of their own there.
        if is_stock {
            steps.extend(shape.inner.iter().map(trailing).chain(groups));
        } else {
            steps.extend(groups.chain(shape.inner.iter().map(trailing)));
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
                // Loops that change places need a private copy, even with one iteration at a time.
                let mut spread =
                    kernel.shape.jam.into_iter().chain(kernel.shape.vector).collect_vec();
                let own = self.problem.temporaries.iter().filter(|temporary| {
                    kernel.group.in_tile.contains(&temporary.array)
                        && kernel.members.contains(&temporary.users[0])
                });
                let outer = kernel.shape.leading.iter().chain(&kernel.shape.rows);
                spread.extend((!outer.is_sorted()).then_some((0, 1)));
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

    fn names(&self, members: &[usize]) -> String {
        let name =
            |member: &usize| &self.proposal.statements[self.problem.member(*member).statement].name;
        members.iter().map(name).join(" and ")
    }

    fn describe(&mut self, Kernel { members, group, shape, .. }: &Kernel) {
        let names = self.names(members);
        let mut parts = Vec::new();
        parts.extend(
            shape
                .vector
                .filter(|(_, lanes)| *lanes > 1)
                .map(|(depth, lanes)| format!("loop {depth} in {lanes} lanes")),
        );
        parts.extend(shape.jam.map(|(depth, copies)| format!("loop {depth} jammed by {copies}")));
        parts.extend(
            shape
                .inner
                .last()
                .zip(shape.unroll)
                .map(|(depth, count)| format!("loop {depth} unrolled by {count}")),
        );
        parts.extend(
            (shape.skew > 0).then(|| format!("each row trailing the last by {}", shape.skew)),
        );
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
