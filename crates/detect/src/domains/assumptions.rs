//! What the model takes for granted, and the run-time checks that go with it.
//!
//! The checks run in order, and each is simplified only against those before it. So together they
//! imply the context, however the domains were simplified meanwhile.

use std::collections::BTreeSet;

use jscop_expr::{Cond, Expr, Monomial, Names};
use jscop_isl::{Set, Space};
use jscop_llvm::Value;
use jscop_schema::{Assumption, AssumptionKind};

use crate::types::bounds::extent;
use crate::types::checks::{Check, Definition, PARAMETER_LIMIT};
use crate::types::refusal::{Result, refuse};
use crate::values::parameters::Parameters;

/// A bound beyond this comes from a type's width, and never simplifies a loop.
const MODEST: i128 = 1 << 24;
const MAX_CASES: usize = 16;

pub(crate) struct Assumptions {
    /// Everything that isl can hold of what is assumed so far.
    pub context: Set,
    /// The part of that without large constants, which isl handles much faster.
    pub modest: Set,
    admitted: BTreeSet<String>,
    pub checks: Vec<Check>,
    pub listed: Vec<Assumption>,
}

/// Why something is assumed.
#[derive(Clone, Copy)]
pub(crate) struct Cause<'a> {
    pub kind: AssumptionKind,
    pub at: Value,
    /// What it means when the assumption is false.
    pub failure: &'a str,
}

impl Assumptions {
    pub fn new() -> Self {
        let anything = Space::of_parameters::<&str>([]).universe();
        Self {
            context: anything.clone(),
            modest: anything,
            admitted: BTreeSet::new(),
            checks: Vec::new(),
            listed: Vec::new(),
        }
    }

    /// Bounds the parameters of a set that is to become part of the model.
    pub fn admit(&mut self, set: &Set, parameters: &Parameters) -> Result<()> {
        for name in set.space().parameter_names()? {
            if self.admitted.insert(name.clone()) {
                let limit = match parameters.definitions[&name] {
                    Definition::Value(value) => value
                        .ty()
                        .integer_bits()
                        .map(|bits| 1 << (bits - 1))
                        .filter(|limit| *limit < PARAMETER_LIMIT),
                    _ => None,
                };
                let (least, most) =
                    limit.map_or((-PARAMETER_LIMIT, PARAMETER_LIMIT), |limit| (-limit, limit - 1));
                let range = Cond::all([
                    Cond::at_most(least, Expr::param(&name)),
                    Cond::at_most(Expr::param(&name), most),
                ]);
                self.context = self.context.intersect(&range.to_set(&self.context.space()));
            }
        }
        Ok(())
    }

    /// The parameter values for which an affine condition fails somewhere in `domain`.
    pub fn violations(
        &mut self,
        condition: &Cond,
        domain: &Set,
        parameters: &Parameters,
    ) -> Result<Set> {
        let violations = domain.intersect(&(!condition.clone()).to_set(&domain.space()));
        self.admit(&violations, parameters)?;
        Ok(violations.params().intersect(&self.context))
    }

    /// Assumes that `condition` holds throughout `domain`.
    pub fn require(
        &mut self,
        condition: &Cond,
        domain: &Set,
        parameters: &mut Parameters,
        cause: Cause,
    ) -> Result<()> {
        let condition = parameters.linearize_condition(condition);
        // The model does not build on what a test for an error says.
        let is_error = cause.kind == AssumptionKind::NoError;
        match &condition {
            _ if condition.is_true() => Ok(()),
            _ if condition.is_quasi_affine() => {
                let violations = self.violations(&condition, domain, parameters)?;
                let assume = if is_error { Self::rule_out } else { Self::exclude };
                assume(self, &violations, parameters, cause)
            }
            Cond::NonNegative(value) => {
                let Some((least, _)) = extent(value, domain)? else {
                    return refuse(cause.at, cause.failure);
                };
                self.check(Cond::at_most(0, least), parameters, cause);
                Ok(())
            }
            Cond::All(parts) => {
                parts.iter().try_for_each(|part| self.require(part, domain, parameters, cause))
            }
            // An index that is only tested for reaching the length has to stay below it.
            Cond::Any(parts)
                if is_error && let Some(bound) = parts.iter().find(|part| is_upper_bound(part)) =>
            {
                self.require(bound, domain, parameters, cause)
            }
            _ => refuse(cause.at, cause.failure),
        }
    }

    /// As `exclude`, but the context, whose cases would multiply, does not learn of it.
    fn rule_out(&mut self, violations: &Set, parameters: &Parameters, cause: Cause) -> Result<()> {
        if self.context.is_subset(violations)? {
            return refuse(cause.at, cause.failure);
        }
        let fails = Cond::from_set(&violations.gist(&self.context).coalesce())?;
        self.check(!fails, parameters, cause);
        Ok(())
    }

    /// Adds to the context what is sure to hold, if it is convex.
    pub fn learn(&mut self, fact: &Cond, parameters: &Parameters) -> Result<()> {
        if !fact.is_quasi_affine() || fact.magnitude(&|_| 1.0) >= MODEST as f64 {
            return Ok(());
        }
        let known = fact.to_set(&Space::of_parameters::<&str>([]).unnamed_set(0)).params();
        self.admit(&known, parameters)?;
        if known.disjuncts()? == 1 && !known.is_disjoint(&self.context)? {
            self.context = self.context.intersect(&known);
            self.modest = self.modest.intersect(&known);
        }
        Ok(())
    }

    /// Assumes that the parameters are not in `violations`.
    pub fn exclude(
        &mut self,
        violations: &Set,
        parameters: &Parameters,
        cause: Cause,
    ) -> Result<()> {
        if violations.is_empty()? {
            return Ok(());
        }
        self.admit(violations, parameters)?;
        let remaining = self.context.subtract(violations).coalesce();
        if remaining.is_empty()? {
            return refuse(cause.at, cause.failure);
        }
        if remaining.disjuncts()? > MAX_CASES {
            return refuse(
                cause.at,
                "the run-time check would have too many cases; simplify the bounds",
            );
        }
        let assumed = remaining.gist(&self.context).coalesce();
        let condition = Cond::from_set(&assumed)?;
        // The check would nearly always fail, and the inner loops would lose their chance.
        let is_guess = matches!(cause.kind, AssumptionKind::NoWrap | AssumptionKind::InBounds);
        let pins = |part: &Cond| matches!(part, Cond::Zero(value) if value.is_plain() && value.variables().len() == 1);
        if is_guess && condition.conjuncts().iter().any(pins) {
            let text = Names(&|variable| parameters.describe(variable)).cond(&condition);
            return refuse(cause.at, format!("{} unless {text}", cause.failure));
        }
        if condition.magnitude(&|_| 1.0) < MODEST as f64 && assumed.disjuncts()? == 1 {
            self.modest = self.modest.intersect(&assumed);
        }
        self.context = remaining;
        self.check(condition, parameters, cause);
        Ok(())
    }

    /// Adds a run-time check that isl need not know of.
    pub fn check(&mut self, condition: Cond, parameters: &Parameters, cause: Cause) {
        let text = Names(&|variable| parameters.describe(variable)).cond(&condition);
        self.check_as(condition, &text, &format!("{} (needs {text})", cause.failure), cause);
    }

    /// As `check`, with its own words for the condition and for its failure.
    pub fn check_as(&mut self, condition: Cond, text: &str, failure: &str, cause: Cause) {
        if !condition.is_true() && self.checks.iter().all(|check| check.condition != condition) {
            self.list(text, cause);
            self.checks.push(Check { condition, failure: failure.into() });
        }
    }

    /// Tells the user of a condition that is checked.
    pub fn list(&mut self, text: &str, cause: Cause) {
        let line = cause.at.location().map(|location| location.line);
        self.listed.push(Assumption { kind: cause.kind, condition: text.into(), line });
    }

    /// A simpler set that is the same wherever the assumptions hold.
    pub fn simplify(&self, domain: &Set) -> Set {
        domain.intersect_params(&self.modest).coalesce().detect_equalities().remove_redundancies()
    }
}

fn is_upper_bound(condition: &Cond) -> bool {
    let falls =
        |(atoms, factor): (&Monomial, i128)| factor < 0 || Expr::product(atoms).is_parametric();
    matches!(condition, Cond::NonNegative(value) if value.terms().all(falls))
}
