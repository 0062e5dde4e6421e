//! What the steps so far have made.

use std::rc::Rc;

use jscop_isl::Set;
use jscop_model::{Dependence, Error, Proposal, Scop, Tree};
use jscop_schema::{Options, Processor};

use crate::layout::arrangement::Arrangement;
use crate::layout::build;
use crate::nests::problem::Problem;
use crate::outcome::Outcome;
use crate::profile::sample::nominal_parameters;
use crate::search::Wishes;

#[derive(Clone)]
pub struct Draft<'a> {
    pub(super) scop: &'a Scop,
    pub(super) dependences: &'a [Dependence],
    pub(super) wishes: Wishes,
    pub(super) parallel: bool,
    /// Out of date while there are `nests`.
    pub(super) proposal: Proposal,
    pub(super) nests: Option<Nests>,
    pub(super) when: Option<Set>,
    pub(super) processor: Option<Processor>,
    /// Of this version, with what each `auto` chose in its place.
    pub(super) steps: Vec<String>,
    pub(super) notes: Vec<String>,
    /// Those that `otherwise` has ended.
    pub(super) versions: Vec<Outcome>,
    /// Those that the last step chose, if it is `auto`.
    pub(super) automatic: Vec<Outcome>,
}

/// A run of steps on plain nests. They all count the loops of those, and not the loops that they add.
#[derive(Clone)]
pub(super) struct Nests {
    /// As they were before the first step, which is at `start` among the draft's.
    pub source: Rc<Problem>,
    pub start: usize,
    pub problem: Rc<Problem>,
    pub arrangement: Arrangement,
}

impl<'a> Draft<'a> {
    /// The options are for `auto`.
    pub fn new(scop: &'a Scop, dependences: &'a [Dependence], options: &Options) -> Self {
        let (nests, when, processor, steps, notes, versions, automatic) = Default::default();
        let (wishes, parallel, proposal) = (options.into(), options.parallel, scop.unchanged());
        Self {
            scop,
            dependences,
            wishes,
            parallel,
            proposal,
            nests,
            when,
            processor,
            steps,
            notes,
            versions,
            automatic,
        }
    }

    pub(super) fn is_original(&self) -> bool {
        self.steps.iter().all(|step| step.starts_with("when"))
    }

    /// Begins a run of steps on plain nests, unless one is under way. `None` if the loops are not such.
    pub(super) fn nests(&mut self) -> Result<Option<&mut Nests>, Error> {
        let Self { scop, dependences, ref proposal, .. } = *self;
        let is_plain =
            is_unmarked(&proposal.order) && proposal.statements.len() == scop.statements().len();
        if self.nests.is_none()
            && is_plain
            && let Some(problem) =
                Problem::of(scop, dependences, &proposal.order, nominal_parameters(scop)?)?
        {
            let (arrangement, source) = (Arrangement::whole(&problem), Rc::new(problem));
            let problem = Rc::new(source.on(self.processor));
            let start = self.steps.len();
            self.nests = Some(Nests { problem, source, start, arrangement });
        }
        Ok(self.nests.as_mut())
    }

    /// Ends such a run, and so brings the proposal up to date.
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        if let Some(Nests { problem, arrangement, .. }) = self.nests.take() {
            let Outcome { proposal, notes, .. } = build::outcome(&problem, &arrangement)?;
            self.proposal = proposal.expect("an arrangement has one");
            self.notes.extend(notes);
        }
        Ok(())
    }

    /// That of the last version.
    pub fn proposal(&self) -> Result<Proposal, Error> {
        let mut draft = self.clone();
        draft.settle()?;
        let (when, processor) = (draft.when.or(draft.proposal.when), draft.processor);
        Ok(Proposal { when, processor, ..draft.proposal })
    }

    pub fn outcome(&self) -> Result<Outcome, Error> {
        let mut draft = self.clone();
        draft.settle()?;
        Ok(Outcome {
            proposal: Some(draft.proposal()?),
            notes: draft.notes,
            steps: Some(draft.steps),
            versions: [draft.versions, draft.automatic].concat(),
        })
    }
}

/// Whether the tree says nothing but an order.
pub fn is_unmarked(tree: &Tree) -> bool {
    !matches!(tree, Tree::Private { .. } | Tree::Loop { mark: Some(_), .. })
        && tree.children().iter().all(is_unmarked)
}
