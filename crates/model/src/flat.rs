//! Orders as flat maps from instance to timestamp, which is all that stock Polly knows.

use std::collections::BTreeMap;

use jscop_isl::{Dim, Map, PwAff, Result, Set, UnionMap};

use crate::{Leaf, Path, Statement, Tree};

/// A tree with the same order, and the instances that have several timestamps.
/// Shorter timestamps count as padded with zeros.
pub(crate) fn to_tree(
    statements: &[Statement],
    maps: &[Vec<Map>],
    context: &Set,
) -> Result<(Tree, Vec<(usize, Set)>)> {
    let (mut pending, mut repeated) = (Vec::new(), Vec::new());
    for (statement, maps) in maps.iter().enumerate() {
        let domain = &statements[statement].domain;
        for map in maps {
            let mut map = map.flatten_range().without_tuple(Dim::Out);
            if !map.is_single_valued()? {
                map = map.intersect_domain(domain).intersect_params(context);
                let instances = with_several_values(&map)?;
                map = map.intersect_domain(&instances.complement());
                repeated.push((statement, instances));
            }
            let leaf = Leaf { statement, filter: map.domain().gist(domain), times: Vec::new() };
            pending.push((leaf, map.to_function().outputs()?));
        }
    }
    Ok((nest(pending, 0)?, repeated))
}

fn with_several_values(map: &Map) -> Result<Set> {
    let dimensions = map.dim(Dim::Out)?;
    let both = map.flat_range_product(map);
    let differing = (0..dimensions)
        .map(|position| both.order_lt(Dim::Out, position, Dim::Out, dimensions + position));
    Ok(differing.fold(map.space().domain().empty_set(), |set, pairs| set.union(&pairs.domain())))
}

/// A coordinate that is constant for every statement becomes a sequence, and any other a loop.
fn nest(mut pending: Vec<(Leaf, Vec<PwAff>)>, position: usize) -> Result<Tree> {
    if pending.iter().all(|(_, timestamp)| timestamp.len() <= position) {
        return Ok(Tree::unordered(
            pending.into_iter().map(|(leaf, _)| Tree::Leaf(leaf)).collect(),
        ));
    }
    let constants =
        pending.iter().map(|(_, timestamp)| timestamp.get(position).map_or(Ok(Some(0)), constant));
    if let Some(constants) = constants.collect::<Result<Option<Vec<_>>>>()? {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (value, entry) in constants.into_iter().zip(pending) {
            groups.entry(value).or_default().push(entry);
        }
        let children = groups.into_values().map(|group| nest(group, position + 1));
        return Ok(Tree::sequence(children.collect::<Result<Vec<_>>>()?));
    }
    for (leaf, timestamp) in &mut pending {
        let zero = || leaf.filter.space().universe().constant(&0.into());
        leaf.times.push(timestamp.get(position).cloned().unwrap_or_else(zero));
    }
    Ok(Tree::looping(None, nest(pending, position + 1)?))
}

fn constant(function: &PwAff) -> Result<Option<i128>> {
    match function.coalesce().pieces()?.as_slice() {
        [] => Ok(Some(0)),
        [(_, value)] if value.is_constant()? => value.constant().integer(),
        _ => Ok(None),
    }
}

/// One map for each statement, all with timestamps of one length.
pub(crate) fn from_tree(statements: &[Statement], tree: &Tree) -> Vec<UnionMap> {
    let timestamps: Vec<_> = Path::all(tree, statements).iter().map(Path::timestamp).collect();
    let length = timestamps.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let mut maps: Vec<_> = statements
        .iter()
        .map(|statement| statement.domain.space().params().empty_union_map())
        .collect();
    let mut is_placed = vec![false; statements.len()];
    let mut place = |statement: usize, filter: &Set, mut timestamp: Vec<PwAff>| {
        timestamp.resize(length, filter.constant(&0.into()));
        let map = filter.map_by(&timestamp);
        maps[statement] = maps[statement].union(&map.to_union());
    };
    for (leaf, timestamp) in tree.leaves().into_iter().zip(timestamps) {
        place(leaf.statement, &leaf.filter, timestamp);
        is_placed[leaf.statement] = true;
    }
    // A statement with no instances needs no leaf, but stock Polly wants a map for it.
    for (index, statement) in statements.iter().enumerate().filter(|(index, _)| !is_placed[*index])
    {
        place(index, &statement.domain.space().universe(), Vec::new());
    }
    maps
}
