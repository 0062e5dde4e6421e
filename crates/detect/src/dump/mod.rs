//! What has one layer found?
//!
//! Takes a function and a layer's name, and gives text for people and for the tests in
//! `tests/layers`. Equal IR gives equal text.

mod flow;
mod labels;
mod model;
mod polynomials;

use itertools::Itertools;
use jscop_llvm::Function;

use crate::driver::phases::Outcome;
use crate::driver::search::{Settings, detect_watched};
use crate::dump::labels::Labels;
use crate::types::refusal::Result;

/// For each candidate that is tried: the layer's result if it gets that far, and any refusal.
pub fn dump(function: Function, layer: &str, settings: Settings) -> Result<String, String> {
    if !LAYERS.contains(&layer) {
        return Err(format!("there is no layer `{layer}`; try {}", LAYERS.join(", ")));
    }
    let (labels, mut text) = (Labels::new(function), String::new());
    detect_watched(function, settings, &mut |outcome| {
        let lines = match (outcome, layer) {
            (Outcome::Candidate(nests), _) => {
                let headers = nests.iter().map(|nest| labels.block(nest.header())).join(", ");
                return text += &format!("{}: loops at {headers}\n", function.name());
            }
            (Outcome::Refused(reason), _) => Ok(vec![format!("refused: {reason}")]),
            (Outcome::Control(region), "control") | (Outcome::Branches(region), "branches") => {
                Ok(flow::blocks(&labels, region))
            }
            (Outcome::Early(region), "early") => Ok(flow::hoisted(&labels, region)),
            (Outcome::Early(region), "values") => Ok(polynomials::values(&labels, region)),
            (Outcome::Early(region), "idioms") => Ok(polynomials::idioms(&labels, region)),
            (Outcome::Domains(modeller), "domains") => model::domains(&labels, modeller),
            (Outcome::Memory(memory), "memory") => Ok(model::memory(&labels, memory)),
            (Outcome::Statements(translated), "statements")
            | (Outcome::Simplify(translated), "simplify") => model::statements(&labels, translated),
            (Outcome::Guards(guarded), "guards") => Ok(model::guards(&labels, guarded)),
            _ => return,
        };
        for line in lines.unwrap_or_else(|error| vec![format!("isl failed: {error}")]) {
            text += &format!("  {line}\n");
        }
    });
    Ok(text)
}

const LAYERS: [&str; 10] = [
    "control",
    "early",
    "values",
    "branches",
    "domains",
    "idioms",
    "memory",
    "statements",
    "guards",
    "simplify",
];
