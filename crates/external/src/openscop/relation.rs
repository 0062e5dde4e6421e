//! OpenScop's constraint matrices.

use std::fmt;

use itertools::Itertools;
use jscop_isl::{Aff, BasicSet, Dim, Result};

/// The coefficients of some variables, then of the parameters, then the constant.
pub(super) type Affine = Vec<i128>;

/// Says that its function is zero, or at least zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub is_equality: bool,
    pub function: Affine,
}

/// One convex part of a relation. Its columns are in the order of these counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Matrix {
    pub outputs: usize,
    pub inputs: usize,
    pub locals: usize,
    pub parameters: usize,
    pub rows: Vec<Row>,
}

/// Tools read coefficients into an `int`, and add to them. Larger ones are the bounds of types.
const MAX_COEFFICIENT: i128 = 1 << 30;

/// `None` for a function with a division or a huge coefficient.
pub(super) fn affine(function: &Aff) -> Result<Option<Affine>> {
    let mut values = Vec::new();
    for kind in [Dim::Div, Dim::In, Dim::Param] {
        values
            .extend((0..function.dim(kind)?).map(|position| function.coefficient(kind, position)));
    }
    values.push(function.constant());
    let mut numbers = Vec::new();
    for value in values {
        match value.integer() {
            Ok(Some(number)) if number.abs() <= MAX_COEFFICIENT => numbers.push(number),
            Ok(_) | Err(jscop_isl::Error::TooLarge) => return Ok(None),
            Err(error) => return Err(error),
        }
    }
    let plain = numbers.split_off(function.dim(Dim::Div)?);
    Ok(numbers.iter().all(|number| *number == 0).then_some(plain))
}

/// The constraints of a superset: those that are plain.
pub(super) fn rows(set: &BasicSet) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for constraint in set.constraints()? {
        if let Some(function) = affine(&constraint.function())? {
            rows.push(Row { is_equality: constraint.is_equality()?, function });
        }
    }
    Ok(rows)
}

impl Matrix {
    /// The relation whose outputs are these functions of its inputs.
    pub fn of_functions(functions: &[Affine], inputs: usize, parameters: usize) -> Self {
        let outputs = functions.len();
        let row = |(output, function): (usize, &Affine)| {
            let left = (0..outputs).map(|column| -i128::from(column == output));
            Row { is_equality: true, function: left.chain(function.iter().copied()).collect() }
        };
        let rows = functions.iter().enumerate().map(row).collect();
        Self { outputs, inputs, locals: 0, parameters, rows }
    }

    /// The constraints in isl's notation, given a name for each column but the locals.
    pub fn condition(&self, variables: &[String], parameters: &[String]) -> String {
        let locals = names("e", self.locals);
        let names: Vec<_> = variables.iter().chain(&locals).chain(parameters).collect();
        let constraint = |row: &Row| {
            let terms = row.function.iter().zip(&names).filter(|(factor, _)| **factor != 0);
            let terms: String = terms.map(|(factor, name)| format!(" {factor:+}*{name}")).join("");
            let constant = row.function.last().unwrap_or(&0);
            format!("{constant}{terms} {} 0", if row.is_equality { "=" } else { ">=" })
        };
        let all = self.rows.iter().map(constraint).chain(["0 = 0".into()]).join(" and ");
        exists(&locals, &all)
    }
}

pub(super) fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|position| format!("{prefix}{position}")).collect()
}

pub(super) fn exists(variables: &[String], condition: &str) -> String {
    if variables.is_empty() {
        return format!("({condition})");
    }
    format!("(exists ({} : {condition}))", variables.join(", "))
}

impl fmt::Display for Matrix {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { outputs, inputs, locals, parameters, rows } = self;
        let columns = outputs + inputs + locals + parameters + 2;
        writeln!(formatter, "{} {columns} {outputs} {inputs} {locals} {parameters}", rows.len())?;
        rows.iter().try_for_each(|Row { is_equality, function }| {
            writeln!(formatter, "{} {}", u8::from(!is_equality), function.iter().join(" "))
        })
    }
}
