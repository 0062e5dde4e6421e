//! From a tool's OpenScop to flat schedules.

use itertools::Itertools;
use jscop_isl::{Dim, Id, Map, Parse, Result};
use jscop_model::{Error, Scop};
use jscop_schema::Invalid;

use super::parse::{self, Statement};
use super::parts::{Part, parts};
use super::relation::{Matrix, exists, names};

/// The flat schedule of each of the SCoP's statements. OpenScop has no names for statements, so
/// the answer must have those of the question, in their order.
pub fn read_openscop(text: &str, scop: &Scop) -> Result<Vec<Map>, Error> {
    let (answers, parts) = (parse::statements(text)?, parts(scop)?);
    if answers.len() != parts.len() {
        let cause = format!("there are {}, and {} were sent", answers.len(), parts.len());
        return Err(Invalid::new("the statements", cause).into());
    }
    let matrices = answers.iter().flat_map(|answer| &answer.scattering);
    let depth = matrices.map(|matrix| matrix.outputs).max().unwrap_or(0) + 1;
    let times = scop.context().space().unnamed_set(depth);
    let mut schedules: Vec<_> = scop
        .statements()
        .iter()
        .map(|statement| statement.domain.space().align_params(&times).map_to(&times).empty_map())
        .collect();
    for (index, (answer, part)) in answers.into_iter().zip(&parts).enumerate() {
        let invalid = |cause| Invalid::new(format!("statement {}", index + 1), cause);
        let text = schedule_text(answer, part, index, depth)?.map_err(invalid)?;
        let schedule = with_names_of(part, &Map::parse(&text)?.map_err(invalid)?)?;
        let is_whole = parts.iter().filter(|other| other.statement == part.statement).count() == 1;
        let own = if is_whole { schedule } else { schedule.intersect_domain(&part.instances) };
        schedules[part.statement] = schedules[part.statement].union(&own);
    }
    // A statement with no instances was not sent, but stock Polly wants a map for it.
    for (index, schedule) in schedules.iter_mut().enumerate() {
        if parts.iter().all(|part| part.statement != index) {
            let zero =
                (0..depth).fold(times.universe(), |set, at| set.fix(Dim::Out, at, &0.into()));
            *schedule = schedule.space().domain().universe().map_to(&zero);
        }
    }
    Ok(schedules)
}

/// Tiling puts new iterators ahead of the original ones, and ties them together in the domain.
fn schedule_text(
    Statement { mut domain, scattering }: Statement,
    part: &Part,
    index: usize,
    depth: usize,
) -> Result<Result<String, String>> {
    let (own, parameters) = (part.instances.dim(Dim::Out)?, part.instances.dim(Dim::Param)?);
    let all = domain[0].outputs;
    let Some(added) = all.checked_sub(own) else {
        return Ok(Err(format!("it has {all} iterators, and {own} were sent")));
    };
    if domain.iter().chain(&scattering).any(|matrix| matrix.parameters != parameters) {
        return Ok(Err(format!(
            "each matrix must have the {parameters} parameters that were sent"
        )));
    }
    if domain.iter().any(|matrix| (matrix.outputs, matrix.inputs) != (all, 0))
        || scattering.iter().any(|matrix| matrix.inputs != all)
    {
        return Ok(Err("its domain and its scattering have different iterators".into()));
    }
    // The instances are the original's whatever the tool says; their bounds would only clutter.
    if let [only @ Matrix { locals: 0, .. }] = domain.as_mut_slice() {
        only.rows.retain(|row| row.function[..added].iter().any(|factor| *factor != 0));
    }
    let iterators = [names("tile", added), names("i", own)].concat();
    let (times, parameters) = (names("t", depth), names("p", parameters));
    let inside = domain.iter().map(|matrix| matrix.condition(&iterators, &parameters)).join(" or ");
    let placed = |matrix: &Matrix| {
        let (used, padding) = times[..depth - 1].split_at(matrix.outputs);
        let padding = padding.iter().map(|time| format!(" and {time} = 0")).join("");
        format!("({}{padding})", matrix.condition(&[used, &iterators].concat(), &parameters))
    };
    let both = format!("({inside}) and ({})", scattering.iter().map(placed).join(" or "));
    // Statements with equal timestamps run as they are listed; Pluto relies on that.
    let condition =
        format!("{} and {} = {index}", exists(&iterators[..added], &both), times[depth - 1]);
    let [parameters, iterators, times] =
        [&parameters[..], &iterators[added..], &times[..]].map(|names| names.join(", "));
    Ok(Ok(format!("[{parameters}] -> {{ [{iterators}] -> [{times}] : {condition} }}")))
}

/// The text has names of its own, which cannot clash with the SCoP's.
fn with_names_of(part: &Part, schedule: &Map) -> Result<Map> {
    let parameters = part.instances.space().parameter_names()?;
    let rename = |set: jscop_isl::Set, (position, name): (usize, &String)| {
        set.with_dim_name(Dim::Param, position, &Id::new(name))
    };
    let schedule = parameters.iter().enumerate().fold(schedule.wrap(), rename).unwrap_map();
    Ok(schedule.with_tuple(Dim::In, &Id::new(&part.instances.tuple_name().unwrap_or_default())))
}
