//! What a tool is sent, and how its answer is read.

use jscop_external::Format;
use jscop_schema::{from_json, to_json};

use crate::{Analysed, Budgets, Error, Input, Proposed};

pub(crate) fn question(_: Format, original: &Analysed, _: &Budgets) -> Result<String, Error> {
    Ok(to_json(&original.file))
}

pub(crate) fn answer(
    _: Format,
    output: &[u8],
    _: &Analysed,
    _: &Budgets,
) -> Result<Proposed, Error> {
    let jscop = from_json(output).map_err(|invalid| Error::Invalid(Input::Candidate, invalid))?;
    Ok(Proposed { jscop, notes: Vec::new() })
}
