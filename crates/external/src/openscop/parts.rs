//! Cuts a SCoP into parts that each make one OpenScop statement.

use jscop_isl::{BasicSet, Dim, Map, MultiAff, Result, Set};
use jscop_model::{Error, Path, Scop};
use jscop_schema::Invalid;

use super::relation::{Affine, affine};

/// Instances of one statement whose timestamp is one affine function.
pub(super) struct Part {
    pub statement: usize,
    pub instances: Set,
    /// A convex superset of the instances.
    pub hull: BasicSet,
    pub timestamp: MultiAff,
    pub times: Vec<Affine>,
}

/// The same SCoP always gives the same parts, which is how an answer is matched with them.
pub(super) fn parts(scop: &Scop) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::new();
    for path in Path::all(scop.order(), scop.statements()) {
        let statement = path.statement;
        let timestamp = path.instances.space().universe().map_by(&path.timestamp());
        for (instances, timestamp) in pieces(scop, &timestamp, &path.instances)? {
            let Some(times) = outputs(&timestamp)?.into_iter().collect::<Option<Vec<_>>>() else {
                let cause = "OpenScop tools cannot read an order with a division or a remainder";
                return Err(Invalid::new(format!("/statements/{statement}/schedule"), cause).into());
            };
            for (instances, hull) in convex(&instances)? {
                let (timestamp, times) = (timestamp.clone(), times.clone());
                parts.push(Part { statement, instances, hull, timestamp, times });
            }
        }
    }
    Ok(parts)
}

/// The pieces of a function that some of the instances fall in, with the SCoP's parameters.
pub(super) fn pieces(scop: &Scop, function: &Map, instances: &Set) -> Result<Vec<(Set, MultiAff)>> {
    let space = scop.context().space();
    let mut found = Vec::new();
    for (domain, function) in function.align_params(&space).to_function().coalesce().pieces()? {
        let domain = instances.intersect(&domain).gist_params(scop.context()).align_params(&space);
        if !domain.intersect_params(scop.context()).is_empty()? {
            found.push((domain.coalesce(), function));
        }
    }
    Ok(found)
}

pub(super) fn outputs(function: &MultiAff) -> Result<Vec<Option<Affine>>> {
    (0..function.size()?).map(|position| affine(&function.at(position))).collect()
}

/// One hull if that is finite, as tools do best with few statements; else one for each disjunct.
fn convex(instances: &Set) -> Result<Vec<(Set, BasicSet)>> {
    let hull = |set: &Set| set.remove_divs().simple_hull();
    if hull(instances).to_set().is_bounded()? || instances.dim(Dim::Out)? == 0 {
        return Ok(vec![(instances.clone(), hull(instances))]);
    }
    let disjuncts = instances.compute_divs().make_disjoint().basic_sets()?;
    Ok(disjuncts.iter().map(|part| (part.to_set(), hull(&part.to_set()))).collect())
}
