//! The new arrays of a proposal, the accesses that move to them, and the copies.

use itertools::Itertools;
use jscop_expr::{Expr, Var, relation};
use jscop_isl::{Dim, Id, Result, Set};
use jscop_model::{Array, Leaf, Mark, Statement, Tree};

use crate::arrange::Kernel;
use crate::build::Builder;
use crate::pack::packing;
use crate::privatize::Temporary;

impl Builder<'_> {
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
    /// in `points`. Any other coordinate that the cells use is fixed by `times`.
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
                .any(|subscript| subscript.uses(&Var::Dim(*depth)))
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
    pub fn pack(
        &mut self,
        kernel: &Kernel,
        position: usize,
        times: &[Expr],
    ) -> Result<(usize, Tree)> {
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
    pub fn privatize<'t>(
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
}
