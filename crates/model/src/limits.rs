//! What a file must meet before any of its isl text is read.

use std::ops::RangeInclusive;

use jscop_schema::{FORMAT_VERSION, Jscop, MAX_VERSIONS, Target};

use crate::Error;
use crate::read::invalid;

const MAX_STATEMENTS: usize = 10_000;
const MAX_ACCESSES: usize = 1_000;
const MAX_ARRAYS: usize = 100_000;
const MAX_RANK: usize = 128;

pub(crate) fn check(file: &Jscop) -> Result<(), Error> {
    if let Some(other) = file.version.filter(|version| *version != FORMAT_VERSION) {
        let cause = format!("this is format {other}; this program reads format {FORMAT_VERSION}");
        return Err(invalid("/version", cause));
    }
    at_most(MAX_VERSIONS, &file.versions, || "/versions".into())?;
    if let Some(index) = file.versions.iter().position(|version| !version.versions.is_empty()) {
        return Err(invalid(
            &format!("/versions/{index}/versions"),
            "a version has none of its own",
        ));
    }
    at_most(MAX_STATEMENTS, &file.statements, || "/statements".into())?;
    for (index, statement) in file.statements.iter().enumerate() {
        at_most(MAX_ACCESSES, &statement.accesses, || format!("/statements/{index}/accesses"))?;
    }
    let arrays = file.arrays.as_deref().unwrap_or_default();
    at_most(MAX_ARRAYS, arrays, || "/arrays".into())?;
    at_most(MAX_ARRAYS, &file.scalars, || "/scalars".into())?;
    for (index, array) in arrays.iter().enumerate() {
        at_most(MAX_RANK, &array.sizes, || format!("/arrays/{index}/sizes"))?;
    }
    let target = file.target.unwrap_or_default();
    within(Target::VECTOR_BITS, target.vector_bits, "/target/vectorBits")?;
    within(Target::VECTOR_REGISTERS, target.vector_registers, "/target/vectorRegisters")
}

fn at_most<T>(limit: usize, items: &[T], place: impl FnOnce() -> String) -> Result<(), Error> {
    if items.len() <= limit {
        return Ok(());
    }
    Err(invalid(&place(), format!("{} entries are more than the limit of {limit}", items.len())))
}

fn within(range: RangeInclusive<u16>, value: u16, place: &str) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(invalid(place, format!("{value} is not from {} to {}", range.start(), range.end())))
}
