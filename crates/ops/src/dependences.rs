//! A SCoP's dependences, for people and tools.

use jscop_isl::Result;
use jscop_model::{AccessId, Dependence, Reach, Scop, dependences_between, direct_dependences};
use jscop_schema::{
    self as wire, Analysis, DependencesReply, DependencesRequest, Direction, Site, Vector,
};

use crate::parallelism::{Obstacles, analyse, carried};
use crate::validate::read_original;
use crate::{Budgets, Error};

/// If a budget runs out once the file is read, the reply says so and every loop is unknown.
pub fn dependences(
    request: DependencesRequest,
    budgets: &Budgets,
) -> Result<DependencesReply, Error> {
    let DependencesRequest { jscop, analysis } = request;
    let scop = &read_original(&jscop, budgets)?;
    let found = analyse(budgets, || {
        let all = dependences_between(scop, |_, _| Ok(true))?;
        let carried = carried(scop, &all)?;
        let chosen =
            if analysis == Analysis::Value { direct_dependences(scop, &all)? } else { all };
        let described =
            chosen.iter().filter_map(|dependence| describe(scop, dependence).transpose());
        Ok((described.collect::<Result<Vec<_>>>()?, carried))
    });
    let (dependences, carried) = match found {
        Ok((dependences, carried)) => (Some(dependences), Ok(carried)),
        Err(reason) => (None, Err(reason)),
    };
    let reason = carried.as_ref().err().cloned();
    let loops = Obstacles { scop, carried }.loops();
    Ok(DependencesReply { name: jscop.name, analysis, dependences, reason, loops })
}

/// `None` for a dependence that the context rules out.
pub(crate) fn describe(scop: &Scop, dependence: &Dependence) -> Result<Option<wire::Dependence>> {
    let vectors: Vec<_> = dependence.reaches(scop)?.iter().map(vector).collect();
    if vectors.is_empty() {
        return Ok(None);
    }
    let site = |id: AccessId| {
        let statement = &scop.statements()[id.statement];
        Site {
            statement: statement.name.clone(),
            access: id.position,
            file: statement.file.clone(),
            line: statement.line,
        }
    };
    let array = &scop.arrays()[dependence.array];
    Ok(Some(wire::Dependence {
        kind: dependence.kind,
        reduction: dependence.is_reduction,
        array: array.name.clone(),
        variable: array.source_name().into(),
        source: site(dependence.source),
        sink: site(dependence.sink),
        relation: dependence.pairs.detect_equalities().coalesce().text()?,
        vectors,
    }))
}

fn vector(reach: &Reach) -> Vector {
    let distance =
        |[least, greatest]: &[Option<i128>; 2]| least.filter(|_| least == greatest).map(Into::into);
    let direction = |range: &[Option<i128>; 2]| match *range {
        [Some(0), Some(0)] => Direction::Equal,
        [Some(1..), _] => Direction::Less,
        [_, Some(..0)] => Direction::Greater,
        [Some(0), _] => Direction::AtMost,
        [_, Some(0)] => Direction::AtLeast,
        _ => Direction::Any,
    };
    Vector {
        distance: reach.distances.iter().map(distance).collect(),
        direction: reach.distances.iter().map(direction).collect(),
    }
}
