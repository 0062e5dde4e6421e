//! The run-time checks. Each is computed in integers wide enough that it cannot overflow.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jscop_detect::{Definition, PARAMETER_LIMIT, Preliminary, Region};
use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Builder, Opcode, Predicate, Value};
use jscop_loops::Program;

use crate::guard::trace::Trace;
use crate::ir::arithmetic::Arithmetic;
use crate::target::errno::Errno;
use crate::target::runtime::Runtime;

const WIDTHS: [u32; 4] = [64, 128, 256, 512];

/// Who hears of a check that fails.
pub(crate) enum Listener {
    Trace(Trace),
    /// The site's record in `runtime/profile.c`.
    Profile(Value),
}

pub(crate) struct Guard<'a> {
    pub builder: &'a Builder,
    region: &'a Region,
    listener: Option<Listener>,
    fallback: Block,
    /// Each parameter that is not derived, with a bound on its magnitude.
    leaves: BTreeMap<Var, (Value, f64)>,
    /// The region's instructions that were repeated before the checks, each with its copy.
    pub copies: HashMap<Value, Value>,
}

fn parameter(name: &str) -> Var {
    Var::Param(name.into())
}

pub(crate) fn outside(when: &Cond) -> String {
    format!("the sizes are outside those that the schedule is for (needs {when})")
}

impl<'a> Guard<'a> {
    pub fn new(builder: &'a Builder, region: &'a Region, listener: Option<Listener>) -> Self {
        let fallback = builder.new_block(c"jscop.original");
        let mut guard = Self {
            builder,
            region,
            listener,
            fallback,
            leaves: BTreeMap::new(),
            copies: HashMap::new(),
        };
        region.preliminaries.iter().for_each(|step| guard.prepare(step));
        let address =
            |pointer| builder.cast(Opcode::PtrToInt, pointer, builder.function().integer(64));
        // The original may never have used a value that is poison, and we branch on it.
        let leaf = |(name, definition): (&String, &Definition)| {
            let (value, bits) = match definition {
                Definition::Value(value) => (*value, value.ty().integer_bits()? - 1),
                Definition::Address(pointer) => (address(*pointer), 64),
                Definition::Errno => (address(Errno::new(builder).address()), 64),
                Definition::Distance(from, to) => {
                    (builder.binary(Opcode::Sub, address(*to), address(*from)), 63)
                }
                Definition::Derived(_) => return None,
            };
            Some((parameter(name), (builder.freeze(value), f64::from(bits).exp2())))
        };
        Self { leaves: region.parameters.iter().filter_map(leaf).collect(), ..guard }
    }

    fn prepare(&mut self, step: &Preliminary) {
        let builder = self.builder;
        match step {
            Preliminary::Repeat { instruction, operands } => {
                self.copies.insert(*instruction, builder.like(*instruction, operands, 1, true));
            }
            Preliminary::Expect { condition, outcome } => {
                let expected = condition.ty().constant((*outcome).into());
                let holds = builder.compare(Predicate::EQ, builder.freeze(*condition), expected);
                self.require(holds, "a loop is empty or very short");
            }
        }
    }

    fn definition(&self, variable: &Var) -> Option<&Definition> {
        let Var::Param(name) = variable else { return None };
        self.region.parameters.get(&**name)
    }

    fn is_address(&self, variable: &Var) -> bool {
        matches!(self.definition(variable), Some(Definition::Address(_) | Definition::Errno))
    }

    /// Replaces derived parameters by what they stand for.
    fn expand(&self, value: &Expr) -> Expr {
        value.substitute(&|variable| match self.definition(variable)? {
            Definition::Derived(product) => Some(self.expand(product)),
            _ => None,
        })
    }

    /// Small sizes fail this one, and should pay for nothing else. So it is computed modulo 2^64,
    /// and must be repeated unless it `is_exact`.
    pub fn check_sizes(&mut self, when: &Cond) {
        let expanded = self.expanded(when);
        if !expanded.is_true() {
            let holds = self.arithmetic(64, |leaf| expanded.uses(leaf)).condition(&expanded);
            self.require(holds, &outside(when));
        }
    }

    pub fn is_exact(&self, when: &Cond) -> Result<bool, String> {
        Ok(self.bits_for(&self.expanded(when))? <= 64)
    }

    pub fn check_parameters(&mut self, programs: &[&Program]) -> Result<(), String> {
        let limits = programs.iter().map(|program| program.parameter_limit);
        let limit = limits
            .chain([Some(PARAMETER_LIMIT)])
            .min()
            .flatten()
            .ok_or("the schedule's arithmetic could overflow 64 bits")?;
        let names = programs.iter().flat_map(|program| &program.parameters);
        let mut limited: BTreeSet<_> = names.map(|name| parameter(name)).collect();
        for check in &self.region.checks {
            check.condition.mentions(&mut |variable| {
                limited.insert(variable.clone());
                false
            });
        }
        limited.retain(|variable| !self.is_address(variable));
        let (leaves, derived): (Vec<_>, Vec<_>) =
            limited.into_iter().partition(|variable| self.leaves.contains_key(variable));
        for variables in [leaves, derived] {
            let values = variables.iter().map(|variable| Expr::from(variable.clone()));
            let may_exceed = values.filter(|value| {
                self.expand(value).magnitude(&|leaf| self.leaves[leaf].1) > limit as f64
            });
            let within =
                Cond::all(may_exceed.flat_map(|value| {
                    [Cond::at_most(-limit, &value), Cond::at_most(value, limit)]
                }));
            self.check(&within, &format!("a size or offset is beyond {limit}"))?;
            for variable in &variables {
                self.leaves
                    .entry(variable.clone())
                    .and_modify(|(_, bound)| *bound = bound.min(limit as f64));
            }
        }
        for check in &self.region.checks {
            self.check(&check.condition, &check.failure)?;
        }
        Ok(())
    }

    /// Goes on only if the condition on the parameters holds.
    pub fn check(&mut self, condition: &Cond, failure: &str) -> Result<(), String> {
        let expanded = self.expanded(condition);
        if !expanded.is_true() {
            self.require(self.exactly(&expanded)?, failure);
        }
        Ok(())
    }

    pub fn holds(&self, condition: &Cond) -> Result<Value, String> {
        self.exactly(&self.expanded(condition))
    }

    fn expanded(&self, condition: &Cond) -> Cond {
        condition.map(&mut |value| self.expand(value))
    }

    /// Computes it in as many bits as it needs.
    fn exactly(&self, expanded: &Cond) -> Result<Value, String> {
        Ok(self
            .arithmetic(self.bits_for(expanded)?, |leaf| expanded.uses(leaf))
            .condition(expanded))
    }

    fn bits_for(&self, condition: &Cond) -> Result<u32, String> {
        let magnitude = condition.magnitude(&|leaf| self.leaves[leaf].1);
        let bits = WIDTHS.into_iter().find(|bits| magnitude < f64::from(bits - 2).exp2());
        bits.ok_or("a run-time check needs integers of over 512 bits".into())
    }

    fn arithmetic(&self, bits: u32, is_wanted: impl Fn(&Var) -> bool) -> Arithmetic<'a> {
        let integer = self.builder.function().integer(bits);
        let widened = |(variable, (value, _)): (&Var, &(Value, f64))| {
            let is_address = self.is_address(variable) && bits > 64;
            let value = if is_address {
                self.builder.cast(Opcode::ZExt, *value, integer)
            } else {
                self.builder.resize(*value, integer)
            };
            (variable.clone(), value)
        };
        let variables =
            self.leaves.iter().filter(|(variable, _)| is_wanted(variable)).map(widened).collect();
        Arithmetic { integer, ..Arithmetic::new(self.builder, variables) }
    }

    pub fn require(&mut self, holds: Value, failure: &str) {
        let (builder, passed) = (self.builder, self.builder.new_block(c"jscop.guard"));
        match &mut self.listener {
            None => {
                builder.branch(holds, passed, self.fallback);
            }
            Some(listener) => {
                let failed = builder.new_block(c"jscop.failed");
                builder.branch(holds, passed, failed);
                builder.move_to(failed);
                match listener {
                    Listener::Trace(trace) => {
                        trace.report(builder, &format!("original: {failure}"))
                    }
                    Listener::Profile(site) => {
                        let check =
                            builder.function().new_string(&serde_json::json!(failure).to_string());
                        Runtime::Profile.call(builder, "note_failure", &[*site, check]);
                    }
                }
                builder.jump(self.fallback);
            }
        }
        builder.move_to(passed);
    }

    /// Every parameter in 64 bits.
    pub fn parameters(&self) -> BTreeMap<Var, Value> {
        let leaves = self.arithmetic(64, |_| true);
        let value =
            |name: &String| (parameter(name), leaves.value(&self.expand(&Expr::param(name))));
        self.region.parameters.keys().map(value).collect()
    }

    /// Makes the checks that follow fail into this block, and gives the one that earlier ones do.
    pub fn fail_into(&mut self, block: Block) -> Block {
        std::mem::replace(&mut self.fallback, block)
    }

    pub fn fallback(&self) -> Block {
        self.fallback
    }

    pub fn report(&mut self, outcome: &str) {
        if let Some(Listener::Trace(trace)) = &mut self.listener {
            trace.report(self.builder, outcome);
        }
    }
}
