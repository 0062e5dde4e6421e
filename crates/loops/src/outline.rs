//! Cuts the tree into kernels, and has isl generate the loops around them.

use jscop_check::Checked;
use jscop_expr::Expr;
use jscop_isl::{Id, Result, Schedule, Set};
use jscop_model::{Mark, Tree};

use crate::Node;
use crate::ast::{self, Calls};
use crate::kernel::Kernel;
use crate::placement::Placement;

pub(crate) fn generate(checked: &Checked, known: &Set) -> Result<Node> {
    let mut outline = Outline { checked, known, marks: Vec::new(), kernels: Vec::new() };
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
        self.marks.truncate(outer);
        Ok(schedule.map(|schedule| self.inside_loops(schedule, first_kernel, outer..depth)))
    }

    /// The kernels for a run of leaves, and how many of the loops around them are left to isl.
    fn innermost(&mut self, body: &Tree, outer: usize) -> Result<(Option<Schedule>, usize)> {
        let depth = self.marks.len();
        let accesses = body
            .leaves()
            .into_iter()
            .flat_map(|leaf| &self.checked.statements()[leaf.statement].accesses);
        let widest =
            accesses.map(|access| self.checked.arrays()[access.array].element_bytes()).max();
        let lanes = self.checked.target().lanes(widest.unwrap_or(1));
        let mut groups: Vec<Vec<Placement>> = Vec::new();
        for leaf in body.leaves() {
            let Some(placement) =
                Placement::new(leaf, &self.marks, self.checked.statements(), self.known, lanes)?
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
            schedules.push(self.inside_loops(schedule, index, depth..kernel_depth));
            left_to_isl = left_to_isl.min(kernel_depth);
        }
        Ok((in_sequence(schedules), left_to_isl))
    }

    fn inside_loops(
        &self,
        body: Schedule,
        first_kernel: usize,
        depths: std::ops::Range<usize>,
    ) -> Schedule {
        let entries = &self.kernels[first_kernel..];
        // Splitting a loop by statement would repeat whole register tiles.
        let is_atomic = entries.iter().any(|entry| entry.kernel.is_tile());
        depths.rev().fold(body, |body, depth| {
            let looped = ast::inside_loop(&body, entries.iter().map(|entry| &entry.calls), depth);
            if is_atomic { looped.with_atomic_outer_loop() } else { looped }
        })
    }

    fn kernel(&self, name: &str) -> &Kernel {
        &self.kernels[name.parse::<usize>().expect("calls are named by number")].kernel
    }
}

fn in_sequence(schedules: impl IntoIterator<Item = Schedule>) -> Option<Schedule> {
    schedules.into_iter().reduce(|earlier, later| earlier.then(&later))
}

impl Calls for Outline<'_> {
    fn expand(&self, name: &str, arguments: &[Expr]) -> Result<Node> {
        self.kernel(name).expand(arguments)
    }

    fn mark(&self, name: &str, depth: usize) -> Option<Mark> {
        self.kernel(name).mark(depth)
    }
}
