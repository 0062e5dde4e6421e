//! The loops that a file describes.

use jscop_check::Checked;
use jscop_loops::Program;
use jscop_schema::Jscop;

use crate::{Analysed, Budgets, Error};

pub fn loops(checked: &Checked, budgets: &Budgets) -> Result<Program, Error> {
    budgets
        .loops
        .run(|| Ok(jscop_loops::generate(checked)?))
        .map_err(Error::during("loop generation"))
}

/// The file's loops as C. With no original at hand, its marks are checked against the file itself.
pub fn show(file: Jscop, budgets: &Budgets) -> Result<String, Error> {
    let Analysed { file, original } = Analysed::new(file, budgets)?;
    let check = || Ok(original.check(&original.scop().unchanged())?);
    let checked = budgets.check.run(check).map_err(Error::during("checking"))?;
    let code = jscop_loops::to_c(&loops(&checked, budgets)?, &checked, &|_, _| None);
    Ok(match file.when {
        Some(when) => format!("// when {when}\n{code}"),
        None => code,
    })
}
