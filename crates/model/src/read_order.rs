//! Reads a file's order from its flat maps or its tree, whichever a tool has edited.

use jscop_isl::{Dim, Map, Set, UnionMap};
use jscop_schema::Jscop;

use crate::isl_tree::Node;
use crate::read::{check_starts_from, invalid, parse, within_parameters};
use crate::write::digests;
use crate::{Array, Error, Statement, Tree, flat};

/// The order, and the instances that a flat map gives several timestamps.
pub(crate) fn read_order(
    file: &Jscop,
    statements: &[Statement],
    arrays: &[Array],
    context: &Set,
    original: Option<&Jscop>,
) -> Result<(Tree, Vec<(usize, Set)>), Error> {
    let from_maps = |maps: &[Vec<Map>]| Ok(flat::to_tree(statements, maps, context)?);
    let Some(text) = &file.sched_tree else {
        return from_maps(&read_maps(file, statements, context)?);
    };
    let tree = || Tree::from_node(&Node::from_text(text)?, statements, arrays, context);

    let now = digests(file);
    let before = file.digests.clone().or_else(|| original.map(digests));
    let has_no_maps = file.statements.iter().all(|statement| statement.schedule.is_none());
    if has_no_maps || before.as_ref().is_some_and(|before| before.maps == now.maps) {
        return Ok((tree()?, Vec::new()));
    }
    let maps = read_maps(file, statements, context)?;
    let is_old_tree = before.is_some_and(|before| before.tree == now.tree);
    match tree() {
        Ok(tree) if agree(&tree, &maps, statements, context)? => Ok((tree, Vec::new())),
        // An old tree need not fit any more: a tool may have added statements to the flat maps.
        Ok(_) | Err(Error::Invalid(_)) if is_old_tree => from_maps(&maps),
        Ok(_) => Err(invalid(
            "/schedTree",
            "the tree and the statements' flat schedules differ, and nothing tells which is meant; \
             delete `schedTree`, or every statement's `schedule`",
        )),
        Err(error) => Err(error),
    }
}

fn read_maps(
    file: &Jscop,
    statements: &[Statement],
    context: &Set,
) -> Result<Vec<Vec<Map>>, Error> {
    let mut all = Vec::new();
    for (index, (written, statement)) in file.statements.iter().zip(statements).enumerate() {
        let place = format!("/statements/{index}/schedule");
        let text = written
            .schedule
            .as_ref()
            .ok_or_else(|| invalid(&place, "the statement has no schedule"))?;
        let mut maps = parse::<UnionMap>(text, &place)?.maps()?;
        for map in &maps {
            check_starts_from(map, &statement.domain, &place)?;
            within_parameters(&map.wrap(), context, &place)?;
        }
        maps.sort_by_cached_key(|map| map.text().ok());
        all.push(maps);
    }
    Ok(all)
}

/// Whether the tree's timestamps are those of the maps, once both are in one normal form.
fn agree(
    tree: &Tree,
    maps: &[Vec<Map>],
    statements: &[Statement],
    context: &Set,
) -> Result<bool, Error> {
    let (as_tree, repeated) = flat::to_tree(statements, maps, context)?;
    let flattened = flat::from_tree(statements, tree).into_iter().map(|maps| maps.maps());
    let (normal, _) =
        flat::to_tree(statements, &flattened.collect::<Result<Vec<_>, _>>()?, context)?;
    let [ours, theirs] = [&normal, &as_tree].map(|tree| flat::from_tree(statements, tree));
    for ((statement, ours), theirs) in statements.iter().zip(ours).zip(theirs) {
        let instances = statement.domain.intersect_params(context);
        let is_same = match (ours.maps()?.as_slice(), theirs.maps()?.as_slice()) {
            ([ours], [theirs]) => {
                ours.dim(Dim::Out)? == theirs.dim(Dim::Out)?
                    && ours
                        .intersect_domain(&instances)
                        .is_equal(&theirs.intersect_domain(&instances))?
            }
            _ => instances.is_empty()?,
        };
        if !is_same {
            return Ok(false);
        }
    }
    Ok(repeated.is_empty())
}
