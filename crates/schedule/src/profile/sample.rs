//! Values for the sizes that only the running program knows.

use std::collections::{BTreeMap, BTreeSet};

use jscop_expr::{Cond, Expr, Var};
use jscop_isl::{Dim, Result, Set};
use jscop_model::{Scop, Statement};

const LARGE: i128 = 500;
/// Most steps of a factorization work on a small corner of it, and most of the time goes elsewhere.
const FACTORIZED: i128 = 1200;
/// Nests deeper than `SHALLOW` could not afford so many iterations of each loop.
const MODERATE: i128 = 56;
const SHALLOW: usize = 4;
/// By number of dimensions: the side of a grid that is swept again and again.
const GRIDS: [i128; 3] = [1 << 18, 1500, 200];
/// The length of a sliding window, and the side of one with several dimensions.
const WINDOW: i128 = 32;
const WINDOW_SIDE: i128 = 3;
/// What only shortens loops: where a range starts, or the width of a border.
const START: i128 = 1;

/// A value for each parameter.
pub(crate) type Sizes = BTreeMap<Var, i128>;

pub(crate) fn value_at(sizes: &Sizes, parametric: &Expr) -> i128 {
    parametric.evaluate(&|variable| sizes.get(variable).copied().unwrap_or(0))
}

pub(crate) fn holds_at(sizes: &Sizes, condition: &Cond) -> bool {
    condition.holds(&|variable| sizes.get(variable).copied().unwrap_or(0))
}

/// Sizes within the context.
pub(crate) struct Sample {
    point: Set,
    pub values: Sizes,
}

impl Sample {
    pub fn of(&self, set: &Set) -> Set {
        set.intersect_params(&self.point)
    }

    /// As `n = 500, m = 3`.
    pub fn describe(&self) -> String {
        let each: Vec<_> =
            self.values.iter().map(|(size, value)| format!("{size} = {value}")).collect();
        if each.is_empty() { "constant sizes".into() } else { each.join(", ") }
    }

    pub fn value_of(&self, parametric: &Expr) -> i128 {
        value_at(&self.values, parametric)
    }
}

pub(crate) fn nominal_parameters(scop: &Scop) -> Result<Sample> {
    let (mut windows, mut large, mut long) = (Vec::new(), BTreeSet::new(), LARGE);
    let (mut grids, mut starts) = (Vec::new(), BTreeSet::new());
    for statement in scop.statements() {
        let sliding = window_dimensions(statement)?;
        let grid = grid_side(statement, &sliding)?;
        if statement.domain.dim(Dim::Out)? > SHALLOW {
            long = MODERATE;
        } else if long == LARGE && works_in_place(statement)? {
            long = FACTORIZED;
        }
        let bounds = Cond::from_set(&statement.domain.remove_divs().simple_hull().to_set())?;
        for dimension in 0..statement.domain.dim(Dim::Out)? {
            let sizes = parameters_in(&bounds, dimension, [-1, 1]);
            starts
                .extend([1, -1].map(|side| parameters_in(&bounds, dimension, [side, -1])).concat());
            if sliding.contains(&dimension) {
                windows.extend(
                    sizes
                        .into_iter()
                        .map(|size| (size, if sliding.len() > 1 { WINDOW_SIDE } else { WINDOW })),
                );
            } else if let Some(side) = grid.filter(|_| dimension > 0) {
                grids.extend(sizes.into_iter().map(|size| (size, side)));
            } else {
                large.extend(sizes);
            }
        }
    }
    // A window's padding lengthens the other loops at one end, and shortens them at the other.
    windows.retain(|(size, _)| !large.contains(size) || starts.contains(size));
    // A border is a grid of fewer dimensions, and must not decide.
    grids.retain(|(size, _)| !large.contains(size));
    grids.sort_by_key(|(_, side)| *side);
    windows.extend(grids);
    let sizes = windows.into_iter().chain(large.into_iter().map(|size| (size, long)));
    near(scop, sizes.chain(starts.into_iter().map(|start| (start, START))), LARGE)
}

/// Grants each wish in turn, as nearly as the context allows. Other parameters wish for `rest`.
pub(crate) fn near(
    scop: &Scop,
    wishes: impl IntoIterator<Item = (Var, i128)>,
    rest: i128,
) -> Result<Sample> {
    let names = scop.context().space().parameter_names()?;
    let others = names.iter().map(|name| (Var::Param(name.as_str().into()), rest));
    let mut sample = scop.context().clone();
    for (parameter, wish) in wishes.into_iter().chain(others) {
        let Some(position) = names.iter().position(|name| *name == parameter.to_string()) else {
            continue;
        };
        let exact = sample.fix(Dim::Param, position, &wish.into());
        sample = if exact.is_empty()? { nearest(&sample, position, wish)? } else { exact };
    }
    let point = sample.sample_point();
    let value = |(position, name): (usize, &String)| {
        Ok((Var::Param(name.as_str().into()), point.coordinate(Dim::Param, position).to_integer()?))
    };
    let values = if sample.is_empty()? {
        BTreeMap::new()
    } else {
        names.iter().enumerate().map(value).collect::<Result<_>>()?
    };
    Ok(Sample { point: sample, values })
}

/// Fixes a parameter to the greatest value up to `wish` that it can have, or else to its least.
pub(crate) fn nearest(parameters: &Set, position: usize, wish: i128) -> Result<Set> {
    let values = parameters.to_zero_dimensional().move_dims(Dim::Out, 0, Dim::Param, position, 1);
    let below = values.upper_bound(Dim::Out, 0, &wish.into()).dim_max_val(0).integer()?;
    Ok(match below.map_or_else(|| values.dim_min_val(0).integer(), |below| Ok(Some(below)))? {
        Some(value) => parameters.fix(Dim::Param, position, &value.into()),
        None => parameters.clone(),
    })
}

/// `None` unless the statement's outermost loop comes back to the same cells.
fn grid_side(statement: &Statement, sliding: &BTreeSet<usize>) -> Result<Option<i128>> {
    let mut subscripts = Vec::new();
    for access in &statement.accesses {
        subscripts.extend(crate::profile::pattern::subscripts(access)?.unwrap_or_default());
    }
    let moves = |subscript: &Expr| subscript.is_plain() && subscript.uses(&Var::Dim(0));
    let rank = statement.domain.dim(Dim::Out)?.saturating_sub(1 + sliding.len());
    Ok(rank
        .checked_sub(1)
        .and_then(|rank| GRIDS.get(rank).copied())
        .filter(|_| !subscripts.iter().any(moves)))
}

/// Whether it is in three loops, and reads two other cells of the array that it updates.
fn works_in_place(statement: &Statement) -> Result<bool> {
    let Some(write) = statement.accesses.iter().find(|access| access.is_write()) else {
        return Ok(false);
    };
    let own = statement.accesses.iter().filter(|access| access.array == write.array);
    Ok(statement.domain.dim(Dim::Out)? == 3 && own.count() == 4)
}

/// The dimensions that only shift a subscript which another one moves, as `k` in `y[i] += x[i + k]`.
fn window_dimensions(statement: &Statement) -> Result<BTreeSet<usize>> {
    let (mut read, mut written) = (Vec::new(), BTreeSet::new());
    for access in &statement.accesses {
        for subscript in crate::profile::pattern::subscripts(access)?.unwrap_or_default() {
            let dimension =
                |variable| if let Var::Dim(position) = variable { Some(position) } else { None };
            let dimensions: BTreeSet<_> =
                subscript.variables().into_iter().filter_map(dimension).collect();
            if access.is_write() { written.extend(dimensions) } else { read.push(dimensions) }
        }
    }
    Ok(read
        .iter()
        .filter(|dimensions| !dimensions.is_disjoint(&written))
        .flat_map(|dimensions| dimensions - &written)
        .collect())
}

pub(super) fn sign(value: &Expr, variable: &Var) -> i128 {
    value.constant_stride(variable).unwrap_or(0).signum()
}

/// The parameters with the second sign in the bounds that have the dimension with the first. So
/// `[-1, 1]` gives those that raise an upper bound.
fn parameters_in(bounds: &Cond, dimension: usize, signs: [i128; 2]) -> Vec<Var> {
    match bounds {
        Cond::All(parts) => {
            parts.iter().flat_map(|part| parameters_in(part, dimension, signs)).collect()
        }
        Cond::NonNegative(value) if sign(value, &Var::Dim(dimension)) == signs[0] => value
            .variables()
            .into_iter()
            .filter(|variable| {
                matches!(variable, Var::Param(_)) && sign(value, variable) == signs[1]
            })
            .collect(),
        _ => Vec::new(),
    }
}
