//! The statements for loads and stores whose address is a choice: one access for each arm.

use jscop_expr::Cond;
use jscop_llvm::{Block, Value};

use crate::idioms::chosen_addresses::Arm;
use crate::statements::availability::CellAt;
use crate::statements::body_builder::{BodyBuilder, Predicate};
use crate::statements::translator::Translator;
use crate::types::body::Term;
use crate::types::cells::{Reach, Reference};
use crate::types::refusal::Result;

impl Translator<'_, '_> {
    /// Whether the access in `home` takes this arm, and the cell as one that it may access.
    fn arm(
        &mut self,
        arm: Arm,
        home: Block,
        cell: &Reference,
        builder: &mut BodyBuilder,
    ) -> Result<(Predicate, Reference)> {
        let region = self.modeller.region;
        let runs = self.runs(home, None, builder)?;
        let (taken, bound) = match arm {
            Arm::Outcome(condition, holds) => {
                let term = Some(self.resolve(condition, builder)?);
                let affine = self.modeller.evaluator.condition(condition, home).ok();
                let affine =
                    affine.filter(|(test, needs)| needs.is_empty() && test.is_quasi_affine());
                let bound = affine.map_or(Cond::TRUE, |(test, _)| if holds { test } else { !test });
                (if holds { term } else { builder.not(term) }, bound)
            }
            Arm::Edge(from, join) => {
                let taken = self.takes(from, join, region.dominator_in_loop(join), builder)?;
                (taken, Cond::from_set(self.modeller.edge(from, join))?)
            }
        };
        let bound = Cond::all([bound, self.narrowing(home, builder)?]);
        Ok((builder.both(runs, taken), Reference { reach: Reach::Maybe(bound), ..cell.clone() }))
    }

    /// Reads the value of a load again, if none of its cells has changed.
    pub fn reread_chosen(
        &mut self,
        home: Block,
        arms: &[(Arm, CellAt)],
        builder: &mut BodyBuilder,
    ) -> Result<Option<usize>> {
        for (_, held) in arms {
            if !self.availability.holds(held, &builder.point)? {
                return Ok(None);
            }
        }
        let mut reads = Vec::new();
        for (arm, held) in arms {
            let (predicate, cell) = self.arm(*arm, home, &held.cell, builder)?;
            let access = builder.access(cell);
            reads.push((predicate, builder.push_if(predicate, Term::Read(access))));
        }
        Ok(Some(builder.select(reads)))
    }

    /// Adds the statement for one arm of a store.
    pub fn assign_arm(
        &mut self,
        arm: Arm,
        CellAt { point, cell }: CellAt,
        store: Value,
    ) -> Result<()> {
        let (home, mut builder) = (point.block, self.begin(point));
        let (predicate, cell) = self.arm(arm, home, &cell, &mut builder)?;
        let value = self.resolve(store.operands()[0], &mut builder)?;
        self.push(builder.assign(cell, value, predicate, store))
    }
}
