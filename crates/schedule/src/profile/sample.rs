//! Values for the sizes that only the running program knows.
//!
//! Nothing is assumed of what a loop is for. A search starts from the shape in which all loops are
//! equally long, and costs its answer at many others.

use std::collections::{BTreeMap, BTreeSet};

use jscop_expr::{Cond, Expr, Var};
use jscop_isl::{Dim, Result, Set};
use jscop_model::{Scop, Statement};

use crate::profile::pattern::{has_choice, subscripts};

/// The cells in an array: if the loops come back to them, and if they only pass through. The first
/// overflow the caches. Data that is read once mostly comes from the code before, through them.
const REUSED_CELLS: f64 = 2e6;
const PASSING_CELLS: f64 = 2.5e5;
/// Enough for tiles of every kind, and for several vectors.
const LEAST_LENGTHS: [f64; 2] = [500.0, 60.0];
/// Nobody waits for more.
pub(crate) const MOST_INSTANCES: f64 = 1e11;
/// A loop whose length can exceed this has no bound of its own.
const LONGEST_BOUND: i128 = 1 << 24;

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

/// All loops long.
pub(crate) fn nominal_parameters(scop: &Scop) -> Result<Sample> {
    let (mut lengthening, mut shortening, mut wishes) =
        (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for statement in scop.statements() {
        let hull = statement.domain.remove_divs().simple_hull().to_set();
        let bounds = Cond::from_set(&hull)?;
        for dimension in nearing_borders(statement)? {
            shortening.extend(parameters_in(&bounds, dimension, [-1, 1]));
        }
        for dimension in 0..hull.dim(Dim::Out)? {
            lengthening.extend(parameters_in(&bounds, dimension, [-1, 1]));
            shortening
                .extend([1, -1].map(|side| parameters_in(&bounds, dimension, [side, -1])).concat());
        }
        wishes.push(open_loops(statement, &hull)?);
    }
    // The deepest nest decides.
    let length = wishes.into_iter().max_by_key(|(count, length)| (*count, -(*length as i128)));
    let length = length.map_or(PASSING_CELLS, |(_, length)| length);
    // What shortens some loops must leave them long.
    let short = |size: &Var| if lengthening.contains(size) { length.sqrt() as i128 } else { 1 };
    let (both, only): (Vec<_>, Vec<_>) =
        shortening.iter().partition(|own| lengthening.contains(own));
    let long = lengthening.difference(&shortening).map(|size| (size.clone(), length as i128));
    let [both, only] =
        [both, only].map(|sizes| sizes.into_iter().map(|size| (size.clone(), short(size))));
    near(scop, both.chain(long).chain(only), length as i128)
}

/// The loops that move a subscript towards where it is clamped, but not the result. The longer they
/// are, the shorter are the others' stretches between the borders.
fn nearing_borders(statement: &Statement) -> Result<Vec<usize>> {
    let (mut clamped, mut written) = (BTreeSet::new(), BTreeSet::new());
    for access in &statement.accesses {
        for subscript in subscripts(access)?.unwrap_or_default() {
            written.extend(subscript.variables().into_iter().filter(|_| access.is_write()));
            clamped.extend(subscript.variables().into_iter().filter(|_| has_choice(&subscript)));
        }
    }
    let dimension = |counter: &Var| if let Var::Dim(own) = counter { Some(*own) } else { None };
    Ok(clamped.difference(&written).filter(|_| !written.is_empty()).filter_map(dimension).collect())
}

/// How many of the statement's loops have no constant bound, and a length for those. `hull` is around
/// its domain.
fn open_loops(statement: &Statement, hull: &Set) -> Result<(usize, f64)> {
    let mut open = Vec::new();
    for dimension in 0..hull.dim(Dim::Out)? {
        let ends =
            hull.dim_min_val(dimension).integer()?.zip(hull.dim_max_val(dimension).integer()?);
        if ends.is_none_or(|(least, most)| most - least >= LONGEST_BOUND) {
            open.push(Var::Dim(dimension));
        }
    }
    let mut rank = 1;
    for access in &statement.accesses {
        let is_open = |subscript: &&Expr| {
            // One such as `t mod 2` only takes turns between buffers.
            let far = |counter| subscript.evaluate(&|any| if any == counter { 1 << 20 } else { 0 });
            open.iter().any(|counter| {
                subscript.uses(counter) && (far(counter) != subscript.evaluate(&|_| 0))
            })
        };
        rank = rank.max(subscripts(access)?.iter().flatten().filter(is_open).count());
    }
    let (cells, least) = match open.len() > rank {
        true => (REUSED_CELLS, LEAST_LENGTHS[0]),
        false => (PASSING_CELLS, LEAST_LENGTHS[1]),
    };
    let affordable = MOST_INSTANCES.powf(1.0 / open.len().max(1) as f64).max(LEAST_LENGTHS[1]);
    let length = cells.powf(1.0 / rank as f64).clamp(least, PASSING_CELLS).min(affordable);
    Ok((open.len(), length.round()))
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
