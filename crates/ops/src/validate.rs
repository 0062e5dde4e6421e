//! Judging a candidate against its original.

use jscop_check::{Checked, Original};
use jscop_model::{Proposal, Scop};
use jscop_schema::{Invalid, Jscop, Verdict};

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

    pub fn check(&self, candidate: &Jscop, budgets: &Budgets) -> Result<Checked, Error> {
        if let (Some(own), Some(other)) = (&self.file.fingerprint, &candidate.fingerprint)
            && own != other
        {
            let cause = "the file is stale: it was exported from other code than the original";
            return Err(Error::Invalid(Input::Candidate, Invalid::new("/fingerprint", cause)));
        }
        let check = || {
            let proposal = Proposal::read(candidate, self.original.scop(), &self.file);
            Ok(self.original.check(&proposal.map_err(Error::reading(Input::Candidate))?)?)
        };
        budgets.check.run(check).map_err(Error::during("checking"))
    }
}

/// Fails only on bad input.
pub fn validate(original: Jscop, candidate: &Jscop, budgets: &Budgets) -> Result<Verdict, Error> {
    let checked =
        Analysed::new(original, budgets).and_then(|original| original.check(candidate, budgets));
    checked.map(|_| Verdict::Legal).or_else(Error::into_verdict)
}
