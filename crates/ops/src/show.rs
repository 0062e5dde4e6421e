//! The loops that a file describes.

use jscop_check::Checked;
use jscop_loops::Program;
use jscop_schema::{Jscop, Parallelism};

use crate::parallelism::Obstacles;
use crate::validate::{check_own_marks, read_original};
use crate::{Budgets, Error};

pub fn loops(checked: &Checked, budgets: &Budgets) -> Result<Program, Error> {
    budgets
        .loops
        .run(|| Ok(jscop_loops::generate(checked)?))
        .map_err(Error::during("loop generation"))
}

/// The file's loops as C, each with what its dependences allow.
pub fn show(file: Jscop, budgets: &Budgets) -> Result<String, Error> {
    let general = show_one(&file, budgets)?;
    let version = |(index, own)| show_one(own, budgets).map_err(Error::in_version(index));
    let each = file.versions.iter().enumerate().map(version).chain([Ok(general)]);
    Ok(each.collect::<Result<Vec<_>, _>>()?.join("// otherwise\n"))
}

fn show_one(file: &Jscop, budgets: &Budgets) -> Result<String, Error> {
    let scop = read_original(file, budgets)?;
    let checked = check_own_marks(&scop, budgets)?;
    let obstacles = Obstacles::find(&scop, budgets);
    let facts = |statements: &[usize], depth| {
        let parallelism = obstacles.parallelism(|carried| {
            carried.by.depth == depth
                && carried.statements.iter().all(|end| statements.contains(end))
        });
        Some(match parallelism {
            Parallelism::Parallel | Parallelism::Reduction { .. } => {
                format!("can be {parallelism}")
            }
            _ => parallelism.to_string(),
        })
    };
    let code = jscop_loops::to_c(&loops(&checked, budgets)?, &checked, &facts);
    let on = file.processor.map(|processor| format!("// on {processor}\n")).unwrap_or_default();
    let when = file.when.as_ref().map(|when| format!("// when {when}\n")).unwrap_or_default();
    Ok(on + &when + &code)
}
