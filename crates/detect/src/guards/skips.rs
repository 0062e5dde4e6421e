//! The probes that show a branch on data never to skip its loop.

use jscop_expr::{Cond, Expr};
use jscop_llvm::Value;
use jscop_schema::AssumptionKind;

use crate::branches::skips::{Edge, IS_WRITTEN, NO_PROBE, refuse_skip, slice_of_edge};
use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::domains::probes;
use crate::memory::inventory::Inventory;
use crate::statements::points::ProgramPoints;
use crate::types::bounds::lengths_of;
use crate::types::cells::{ProgramPoint, Reference};
use crate::types::refusal::Result;
use crate::types::statement::Statement;

/// Beside a shorter loop, the probe would take too much of the time.
const MIN_LENGTH: i128 = 16;

/// Adds the probes for the edges that the region is assumed to take. Gives the cells that they read,
/// which the checks of overlap must cover. `cells` has the first cell of each access.
pub(crate) fn test_ahead(
    modeller: &mut Modeller,
    points: &ProgramPoints,
    (inventory, cells): (&Inventory, &[Reference]),
    statements: &[Statement],
) -> Result<Vec<(ProgramPoint, Reference, Value)>> {
    let (region, mut reads) = (modeller.region, Vec::new());
    for &edge in region.assumed_edges() {
        let has_rows = inventory.accesses.iter().any(|access| !access.place.root.tables.is_empty());
        let slice = slice_of_edge(&mut modeller.evaluator, edge)
            .filter(|slice| modeller.early_reads.add_probed_data(slice.loads(), has_rows));
        let Some(slice) = slice else { return refuse_skip(edge, NO_PROBE) };
        for load in slice.loads() {
            let mut own = inventory.accesses.iter().zip(cells);
            let own = own.find(|(access, _)| access.instruction == load && access.piece.is_none());
            let Some((_, cell)) = own.filter(|_| !inventory.arms.contains_key(&load)) else {
                return refuse_skip(edge, NO_PROBE);
            };
            if statements
                .iter()
                .flat_map(Statement::writes)
                .any(|written| written.array == cell.array)
            {
                return refuse_skip(edge, IS_WRITTEN);
            }
            reads.push((points.at(load), cell.clone(), load));
        }
        let at = edge.0.terminator();
        let test = at
            .location()
            .map_or("a test of data".into(), |place| format!("the test in line {}", place.line));
        let failure = &format!("{test} skips its loop");
        let cause = Cause { kind: AssumptionKind::LoopRuns, at, failure };
        let condition = format!("{test} never skips its loop");
        let Some(probe) = probes::assume(modeller, slice, &condition, cause)? else {
            return refuse_skip(edge, NO_PROBE);
        };
        modeller.probes.push(probe);
        assume_long(modeller, edge)?;
    }
    Ok(reads)
}

/// Sees that there is enough work for each time that the probe is made.
fn assume_long(modeller: &mut Modeller, edge: Edge) -> Result<()> {
    let (region, depth) = (modeller.region, modeller.region.loops(edge.0).len());
    let mut longest = Expr::default();
    for inner in region.blocks.iter().filter_map(|block| region.loop_headed_by(*block)) {
        if region.dominators.dominates(edge.0, inner.header())
            && region.loops(inner.header()).split_last().map(|(_, outer)| outer)
                == Some(region.loops(edge.0))
        {
            longest =
                longest.maximum(lengths_of(modeller.domain(inner.header()), depth)?.remove(0));
        }
    }
    let is_long = Cond::at_most(MIN_LENGTH, longest);
    if is_long.as_constant() == Some(false) {
        return refuse_skip(edge, "that loop is short");
    }
    let failure = "a loop that data may skip is short";
    let cause = Cause { kind: AssumptionKind::LoopRuns, at: edge.0.terminator(), failure };
    let condition = format!("a loop that data may skip has at least {MIN_LENGTH} iterations");
    modeller.assumptions.check_as(is_long, &condition, failure, cause);
    Ok(())
}
