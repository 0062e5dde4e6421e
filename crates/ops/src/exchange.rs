//! What a tool is sent, and how its answer is read.

use jscop_external::{Format, Tool, read_openscop, write_openscop};
use jscop_model::{Dependence, direct_dependences};
use jscop_schema::{Analysis, Invalid, Jscop, from_json, to_json};
use serde_json::{Value, json};

use crate::dependences::describe;
use crate::{Analysed, Budgets, Error, Input, Proposed};

/// The keys that a JSCoP file gains on its way to a tool, and on its way back.
const DEPENDENCES: &str = "dependences";
const NOTES: &str = "notes";
const SCRIPT: &str = "script";
const MAX_NOTES: usize = 32;

/// The text on the tool's standard input, or in the body of its request.
pub fn question(tool: &Tool, analysed: &Analysed, budgets: &Budgets) -> Result<String, Error> {
    let (scop, all) = (analysed.original.scop(), analysed.original.dependences());
    let write = || {
        let dependences = match tool.dependences {
            Some(Analysis::Value) => Some(direct_dependences(scop, all)?),
            Some(Analysis::Memory) => Some(all.to_vec()),
            None => None,
        };
        match tool.format {
            Format::Jscop => to_jscop(analysed, dependences.as_deref()),
            Format::OpenScop => {
                write_openscop(scop, dependences.as_deref()).map_err(|error| match error {
                    jscop_model::Error::Invalid(invalid) => Error::Unknown(invalid.to_string()),
                    jscop_model::Error::Isl(error) => error.into(),
                })
            }
        }
    };
    budgets.schedule.run(write).map_err(Error::during("writing the tool's input"))
}

fn to_jscop(analysed: &Analysed, dependences: Option<&[Dependence]>) -> Result<String, Error> {
    let mut file = analysed.file.clone();
    if let Some(dependences) = dependences {
        let mut list = Vec::new();
        for dependence in dependences {
            list.extend(describe(analysed.original.scop(), dependence)?);
        }
        file.unknown.insert(DEPENDENCES.into(), json!(list));
    }
    Ok(to_json(&file))
}

pub(crate) fn answer(
    tool: &Tool,
    output: &[u8],
    analysed: &Analysed,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    if output.trim_ascii().is_empty() {
        return Err(Error::Unknown("the tool's answer is empty".into()));
    }
    match tool.format {
        Format::Jscop => {
            from_jscop(output).map_err(|cause| Error::Invalid(Input::Candidate, cause))
        }
        Format::OpenScop => budgets
            .check
            .run(|| from_openscop(&String::from_utf8_lossy(output), analysed))
            .map_err(Error::during("reading the tool's answer")),
    }
}

/// The script that a tool has put into its answer in place of an order.
pub(crate) fn script_in(answer: &Jscop) -> Option<&str> {
    answer.unknown.get(SCRIPT)?.as_str()
}

fn from_jscop(output: &[u8]) -> Result<Proposed, Invalid> {
    let jscop: Jscop = from_json(output)?;
    let notes = jscop.unknown.get(NOTES).and_then(Value::as_array).into_iter().flatten();
    let notes = notes.filter_map(Value::as_str).take(MAX_NOTES);
    let notes = notes.map(|note| jscop_external::tail(note.as_bytes())).collect();
    Ok(Proposed::new(jscop, notes))
}

fn from_openscop(text: &str, analysed: &Analysed) -> Result<Proposed, Error> {
    let schedules =
        read_openscop(text, analysed.original.scop()).map_err(Error::reading(Input::Candidate))?;
    let mut jscop = Jscop { sched_tree: None, digests: None, ..analysed.file.clone() };
    for (statement, schedule) in jscop.statements.iter_mut().zip(schedules) {
        statement.schedule = Some(schedule.text()?);
    }
    Ok(Proposed::new(jscop, vec!["the order is the tool's scattering".into()]))
}
