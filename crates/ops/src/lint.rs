//! Whether a file makes sense by itself.

use jscop_model::Scop;
use jscop_schema::{Invalid, Jscop};

use crate::validate::{check_own_marks, read_original};
use crate::{Budgets, Error};

/// Fails on the first fault. What is merely odd comes back as warnings.
pub fn lint(file: &Jscop, budgets: &Budgets) -> Result<Vec<Invalid>, Error> {
    let scop = read_original(file, budgets)?;
    check_own_marks(&scop, budgets)?;
    let idle = budgets.check.run(|| idle_statements(&scop)).map_err(Error::during("checking"))?;
    let mut warnings = [unknown_keys(file), idle].concat();
    for (index, version) in file.versions.iter().enumerate() {
        let own = lint(version, budgets).map_err(Error::in_version(index))?.into_iter();
        warnings.extend(
            own.map(|odd| Invalid::new(format!("/versions/{index}{}", odd.place), odd.cause)),
        );
    }
    Ok(warnings)
}

fn idle_statements(scop: &Scop) -> Result<Vec<Invalid>, Error> {
    let mut warnings = Vec::new();
    for (index, statement) in scop.statements().iter().enumerate() {
        if statement.domain.intersect_params(scop.context()).is_empty()? {
            let cause = format!("{} never runs", statement.name);
            warnings.push(Invalid::new(format!("/statements/{index}/domain"), cause));
        }
    }
    Ok(warnings)
}

/// A misspelt key of ours would otherwise be ignored in silence.
fn unknown_keys(file: &Jscop) -> Vec<Invalid> {
    let mut objects = vec![(String::new(), &file.unknown)];
    for (index, array) in file.arrays.iter().flatten().enumerate() {
        objects.push((format!("/arrays/{index}"), &array.unknown));
    }
    for (index, scalar) in file.scalars.iter().enumerate() {
        objects.push((format!("/scalars/{index}"), &scalar.unknown));
    }
    for (index, statement) in file.statements.iter().enumerate() {
        objects.push((format!("/statements/{index}"), &statement.unknown));
        for (position, access) in statement.accesses.iter().enumerate() {
            objects.push((format!("/statements/{index}/accesses/{position}"), &access.unknown));
        }
    }
    let places = objects
        .iter()
        .flat_map(|(place, keys)| keys.keys().map(move |key| format!("{place}/{key}")));
    places.map(|place| Invalid::new(place, "this key is kept, but means nothing here")).collect()
}
