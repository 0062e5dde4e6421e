//! Cuts the tree into kernels, and has isl generate the loops around them.

use jscop_check::Checked;
use jscop_expr::Expr;
use jscop_isl::{Dim, Id, Result, Schedule, Set};
use jscop_model::{Mark, Tree};

use crate::Node;
use crate::ast::{self, Calls};
use crate::kernel::Kernel;
use crate::placement::Placement;

/// Tells the name of a fence from that of a kernel.
const FENCE: char = '.';

pub(crate) fn generate(checked: &Checked, known: &Set) -> Result<Node> {
    let mut outline =
        Outline { checked, known, marks: Vec::new(), kernels: Vec::new(), fences: Vec::new() };
    let Some(schedule) = outline.tree(checked.order())? else { return Ok(Node::NOTHING) };
    let deepest = outline.kernels.iter().map(|entry| entry.kernel.depth()).max().unwrap_or(0);
    ast::read(&ast::scan(&schedule, known, 0..deepest), &[], &outline)
}

struct Outline<'a> {
    checked: &'a Checked,
    known: &'a Set,
    /// Those of the loops around the node at hand.
    marks: Vec<Option<Mark>>,
    kernels: Vec<Entry>,
    /// Calls that do nothing, each with the number of the first kernel in its loop.
    fences: Vec<(usize, Set)>,
}

struct Entry {
    kernel: Kernel,
    /// The iterations of the outer loops that call the kernel, named by its number.
    calls: Set,
}

impl Outline<'_> {
    /// `None` if nothing runs there.
    fn tree(&mut self, tree: &Tree) -> Result<Option<Schedule>> {
        let (outer, first_kernel) = (self.marks.len(), self.kernels.len());
        let mut body = tree;
        while let Tree::Loop { mark, body: inner } = body {
            self.marks.push(*mark);
            body = inner;
        }
        let (schedule, depth) = if body
            .children()
            .iter()
            .all(|child| matches!(child, Tree::Leaf(_)))
        {
            self.innermost(body, outer)?
        } else {
            let children =
                body.children().iter().map(|child| self.tree(child)).collect::<Result<Vec<_>>>()?;
            (in_sequence(children.into_iter().flatten()), self.marks.len())
        };
        let schedule = schedule.map(|body| self.inside_loops(body, first_kernel, outer..depth));
        self.marks.truncate(outer);
        schedule.transpose()
    }

    /// The kernels for a run of leaves, and how many of the loops around them are left to isl.
    fn innermost(&mut self, body: &Tree, outer: usize) -> Result<(Option<Schedule>, usize)> {
        let depth = self.marks.len();
        let statements =
            body.leaves().into_iter().map(|leaf| &self.checked.statements()[leaf.statement]);
        let widest = statements.map(|own| own.widest_element(self.checked.arrays())).max();
        let lanes = self.checked.machine().lanes(widest.unwrap_or(1));
        // Statements that run at different positions would take turns by whole groups of iterations.
        let has_lanes = self.marks.iter().any(|mark| matches!(mark, Some(Mark::Vector(_))));
        let unrolls =
            has_lanes && depth > outer && matches!(self.marks.last(), Some(Some(Mark::Unroll(_))));
        let mut groups = self.groups(body, lanes, unrolls)?;
        if unrolls && groups.len() > 1 {
            groups = self.groups(body, lanes, false)?;
        }
        // Only a kernel that has its loops to itself can keep cells in registers across them.
        let is_alone = groups.len() == 1 && !matches!(body, Tree::Private { .. });
        let is_sequential = |depth: &usize| {
            matches!(self.marks[*depth], None | Some(Mark::Unroll(_) | Mark::Jam(_)))
        };
        let outermost = (outer..depth)
            .rev()
            .take_while(is_sequential)
            .last()
            .filter(|_| is_alone)
            .unwrap_or(depth);
        let (mut schedules, mut left_to_isl) = (Vec::new(), depth);
        for group in groups {
            let kernel = Kernel::new(group, &self.marks, outermost, self.known)?;
            let (index, kernel_depth) = (self.kernels.len(), kernel.depth());
            let calls = kernel.calls().with_tuple(&Id::new(&index.to_string()));
            let schedule = calls.to_union().to_schedule();
            self.kernels.push(Entry { kernel, calls });
            schedules.push(self.inside_loops(schedule, index, depth..kernel_depth)?);
            left_to_isl = left_to_isl.min(kernel_depth);
        }
        Ok((in_sequence(schedules), left_to_isl))
    }

    /// The leaves, with neighbours that run at the same positions together.
    fn groups(&self, body: &Tree, lanes: u32, unrolls: bool) -> Result<Vec<Vec<Placement>>> {
        let mut groups: Vec<Vec<Placement>> = Vec::new();
        for leaf in body.leaves() {
            let Some(placement) = Placement::new(
                leaf,
                &self.marks,
                self.checked.statements(),
                self.known,
                lanes,
                unrolls,
            )?
            else {
                continue;
            };
            match groups.last_mut() {
                Some(group)
                    if group[0].shape == placement.shape
                        && group[0].positions.is_equal(&placement.positions)? =>
                {
                    group.push(placement);
                }
                _ => groups.push(vec![placement]),
            }
        }
        Ok(groups)
    }

    fn inside_loops(
        &mut self,
        mut body: Schedule,
        first_kernel: usize,
        depths: std::ops::Range<usize>,
    ) -> Result<Schedule> {
        // Splitting a loop by statement would repeat whole register tiles.
        let has_tiles = self.kernels[first_kernel..].iter().any(|entry| entry.kernel.is_tile());
        for depth in depths.rev() {
            let is_parallel =
                matches!(self.marks.get(depth), Some(Some(mark)) if mark.is_for_threads());
            if is_parallel && self.kernels.len() > first_kernel + 1 {
                let [before, after] = self.fences(first_kernel, depth)?;
                body = before.then(&body).then(&after);
            }
            let kernels = self.kernels[first_kernel..].iter().map(|entry| &entry.calls);
            let fences = self.fences.iter().filter(|(kernel, _)| *kernel >= first_kernel);
            body = ast::inside_loop(&body, kernels.chain(fences.map(|(_, calls)| calls)), depth);
            if has_tiles || is_parallel {
                body = body.with_atomic_outer_loop();
            }
        }
        Ok(body)
    }

    /// The start and the end of each iteration of the loop at `depth`. Between them, isl cannot move
    /// a statement of the first or last iteration out of the loop, away from its thread's storage.
    fn fences(&mut self, first_kernel: usize, depth: usize) -> Result<[Schedule; 2]> {
        let mut iterations: Option<Set> = None;
        for Entry { calls, .. } in &self.kernels[first_kernel..] {
            let inner = calls.dim(Dim::Out)? - depth - 1;
            let own = calls.without_tuple().project_out(Dim::Out, depth + 1, inner).remove_divs();
            iterations = Some(iterations.map_or(own.clone(), |all| all.union(&own).coalesce()));
        }
        let iterations = iterations.expect("the loop has kernels");
        Ok([(); 2].map(|()| {
            let name = format!("{first_kernel}{FENCE}{}", self.fences.len());
            let calls = iterations.with_tuple(&Id::new(&name));
            self.fences.push((first_kernel, calls.clone()));
            calls.to_union().to_schedule()
        }))
    }

    /// For a fence, the first in its loop.
    fn kernel(&self, name: &str) -> &Kernel {
        let number = name.split(FENCE).next().and_then(|number| number.parse::<usize>().ok());
        &self.kernels[number.expect("calls are named by number")].kernel
    }
}

fn in_sequence(schedules: impl IntoIterator<Item = Schedule>) -> Option<Schedule> {
    schedules.into_iter().reduce(|earlier, later| earlier.then(&later))
}

impl Calls for Outline<'_> {
    fn expand(&self, name: &str, arguments: &[Expr]) -> Result<Node> {
        if name.contains(FENCE) { Ok(Node::NOTHING) } else { self.kernel(name).expand(arguments) }
    }

    fn mark(&self, name: &str, depth: usize) -> Option<Mark> {
        self.kernel(name).mark(depth)
    }
}
