//! How long loops are, at given sizes.

use jscop_expr::{Cond, Var};
use jscop_isl::{Dim, Result, Set};

use crate::profile::sample::{Sample, sign};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// The number of iterations at the nominal parameters, halfway through the outer loops.
    pub trips: f64,
    /// The counter halfway through them.
    pub middle: i128,
    /// If the counter stays within `0..bound` for any parameters, the least such bound.
    pub bound: Option<u32>,
    /// Whether the loop always has just `trips` iterations.
    pub is_exact: bool,
    /// Whether the other counters leave this one little room, as a hand-made tile does to its number.
    pub is_tied: bool,
    /// The size of the tiles, if a loop further out counts tiles of this one.
    pub tile: Option<u32>,
    /// An outer loop that moves both ends of this one, as the rows of a band matrix do.
    pub slides_with: Option<usize>,
}

pub(crate) fn extents(domain: &Set, sample: &Sample) -> Result<Vec<Extent>> {
    let range = |set: &Set, dimension| {
        Ok(set.dim_min_val(dimension).integer()?.zip(set.dim_max_val(dimension).integer()?))
    };
    let nominal = sample.of(domain);
    let (mut slice, mut middles) = (nominal.clone(), Vec::new());
    for dimension in 0..domain.dim(Dim::Out)? {
        let (least, most) = range(&slice, dimension)?.unwrap_or((0, 0));
        let later = slice.lower_bound(Dim::Out, dimension, &least.midpoint(most).into());
        let middle = later.dim_min_val(dimension).integer()?.unwrap_or(0);
        slice = slice.fix(Dim::Out, dimension, &middle.into());
        middles.push((middle, most - least + 1));
    }
    let bounds = Cond::from_set(domain)?;
    let moves_end = |dimension: usize, outer: usize, end: i128| {
        bounds.conjuncts().iter().any(|bound| {
            matches!(bound, Cond::NonNegative(value)
                if sign(value, &Var::Dim(dimension)) == end && sign(value, &Var::Dim(outer)) == -end)
        })
    };
    let extent = |(dimension, (middle, trips)): (usize, &(i128, i128))| {
        let others = middles.iter().enumerate().filter(|(other, _)| *other != dimension);
        let line = others.fold(nominal.clone(), |set, (other, (middle, _))| {
            set.fix(Dim::Out, other, &(*middle).into())
        });
        let room = range(&line, dimension)?.map_or(0, |(least, most)| most - least + 1);
        let bound =
            range(domain, dimension)?.filter(|(least, most)| *least >= 0 && *most < 1 << 24);
        Ok(Extent {
            trips: *trips as f64,
            middle: *middle,
            bound: bound.map(|(_, most)| most as u32 + 1),
            is_exact: bound.is_some_and(|(_, most)| most + 1 == *trips),
            tile: None,
            is_tied: room * 4 <= *trips,
            slides_with: (0..dimension)
                .rfind(|outer| [1, -1].into_iter().all(|end| moves_end(dimension, *outer, end))),
        })
    };
    middles.iter().enumerate().map(extent).collect()
}
