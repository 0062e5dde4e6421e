//! Judging a candidate against its original.

use jscop_check::{Checked, Original};
use jscop_model::{Proposal, Scop};
use jscop_schema::{Invalid, Jscop, Verdict};

use crate::error::verdict_of;
use crate::{Budgets, Error, Input};

/// An original, read and analysed once for any number of candidates.
pub struct Analysed {
    pub file: Jscop,
    pub original: Original,
}

impl Analysed {
    pub fn new(file: Jscop, budgets: &Budgets) -> Result<Self, Error> {
        let analyse =
            || Scop::read(&file).and_then(Original::new).map_err(Error::reading(Input::Original));
        let original =
            budgets.dependences.run(analyse).map_err(Error::during("dependence analysis"))?;
        Ok(Self { file, original })
    }

    pub fn check(&self, candidate: &Jscop, budgets: &Budgets) -> Result<CheckedFile, Error> {
        let read = |version: &Jscop| read_candidate(version, self.original.scop(), &self.file);
        check_file(candidate, budgets, |version| Ok(self.original.check(&read(version)?)?))
    }
}

/// All the schedules of a file.
pub struct CheckedFile {
    pub versions: Vec<Checked>,
    pub general: Checked,
}

/// Each schedule has the budget to itself.
fn check_file(
    file: &Jscop,
    budgets: &Budgets,
    check: impl Fn(&Jscop) -> Result<Checked, Error>,
) -> Result<CheckedFile, Error> {
    let check = |own| budgets.check.run(|| check(own)).map_err(Error::during("checking"));
    let general = check(file)?;
    let versions = file.versions.iter().enumerate();
    let versions = versions.map(|(index, own)| check(own).map_err(Error::in_version(index)));
    Ok(CheckedFile { versions: versions.collect::<Result<_, _>>()?, general })
}

/// The original alone, for work that needs few of its dependences.
pub(crate) fn read_original(file: &Jscop, budgets: &Budgets) -> Result<Scop, Error> {
    let read = || Scop::read(file).map_err(Error::reading(Input::Original));
    budgets.dependences.run(read).map_err(Error::during("dependence analysis"))
}

/// With no original at hand, a file's marks are checked against the file itself.
pub(crate) fn check_own_marks(scop: &Scop, budgets: &Budgets) -> Result<Checked, Error> {
    let check = || Ok(jscop_check::check(scop, &scop.unchanged())?);
    budgets.check.run(check).map_err(Error::during("checking"))
}

pub(crate) fn read_candidate(
    candidate: &Jscop,
    original: &Scop,
    written: &Jscop,
) -> Result<Proposal, Error> {
    if let (Some(own), Some(other)) = (&written.fingerprint, &candidate.fingerprint)
        && own != other
    {
        let cause = "the file is stale: it was exported from other code than the original";
        return Err(Error::Invalid(Input::Candidate, Invalid::new("/fingerprint", cause)));
    }
    Proposal::read(candidate, original, written).map_err(Error::reading(Input::Candidate))
}

/// Fails only on bad input.
pub fn validate(original: Jscop, candidate: &Jscop, budgets: &Budgets) -> Result<Verdict, Error> {
    let checked = read_original(&original, budgets).and_then(|scop| {
        check_file(candidate, budgets, |own| {
            Ok(jscop_check::check(&scop, &read_candidate(own, &scop, &original)?)?)
        })
    });
    verdict_of(checked)
}
