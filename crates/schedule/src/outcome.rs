//! What a scheduler answers.

use itertools::Itertools;
use jscop_isl::{Result, Set};
use jscop_model::{Proposal, Scop};
use jscop_schema::Jscop;

#[derive(Clone, Default)]
pub struct Outcome {
    /// `None` if the loops are best left as they are.
    pub proposal: Option<Proposal>,
    /// What was done, or why nothing was.
    pub notes: Vec<String>,
    /// Those that make the proposal, if a script can.
    pub steps: Option<Vec<String>>,
    /// Schedules for special cases, which are tried in this order before the proposal.
    pub versions: Vec<Outcome>,
}

impl Outcome {
    pub fn new(proposal: Option<Proposal>, note: impl Into<String>) -> Self {
        Self { proposal, notes: vec![note.into()], ..Self::default() }
    }

    /// The loops stay as they are.
    pub(crate) fn unchanged(reason: String) -> Self {
        Self { steps: Some(Vec::new()), ..Self::new(None, reason) }
    }

    /// Has the proposal run only for these values of the parameters.
    pub(crate) fn restrict(&mut self, when: Set) -> Result<()> {
        if let (Some(proposal), false) = (&mut self.proposal, when.plain_is_universe()?) {
            let step = format!("when {}", constraints(&when)?);
            self.steps.iter_mut().for_each(|steps| steps.push(step.clone()));
            proposal.when = Some(when);
        }
        Ok(())
    }

    /// With those of the versions.
    pub fn all_notes(&self) -> Vec<String> {
        let of_version = |(number, own): (usize, &Self)| {
            let processor = own.proposal.as_ref().and_then(|own| own.processor);
            let on = processor.map(|processor| format!(", for {processor}")).unwrap_or_default();
            format!("version {}{on}: {}", number + 1, own.notes.join("; "))
        };
        let versions = self.versions.iter().enumerate().map(of_version);
        self.notes.iter().cloned().chain(versions).collect()
    }

    /// One step to a line, for all versions.
    pub fn script(&self) -> Option<String> {
        let each = self.versions.iter().chain([self]).map(|own| own.steps.clone());
        Some(each.collect::<Option<Vec<_>>>()?.join(&"otherwise".to_owned()).join("\n"))
    }

    /// The file that `scop` was read from, with all that is proposed.
    pub fn write(&self, scop: &Scop, file: &Jscop) -> Result<Jscop> {
        let mut written = match &self.proposal {
            Some(proposal) => proposal.write(scop, file)?,
            None => file.clone(),
        };
        if !self.versions.is_empty() {
            written.versions =
                self.versions.iter().map(|own| own.write(scop, file)).try_collect()?;
        }
        Ok(written)
    }
}

/// A set of parameter values in isl's notation, without its braces.
fn constraints(set: &Set) -> Result<String> {
    let text = set.text()?;
    let inside = text.split_once(':').map_or("", |(_, rest)| rest);
    Ok(inside.trim_end_matches('}').trim().into())
}
