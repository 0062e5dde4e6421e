//! Turns a set of violations that is not empty into one small counterexample.

use std::collections::BTreeMap;

use jscop_isl::{Dim, Map, Result, Set};
use jscop_model::{AccessId, Execution, Statement};
use jscop_schema::{Cell, Counterexample, DependenceKind, Instance, Integer, Rule};

use crate::trace::Origin;
use crate::values::Look;
use crate::{Case, Refusal};

/// A refusal that no particular parameters or instances show.
pub(crate) fn refuse(rule: Rule, message: String) -> Refusal {
    Refusal::Illegal(Box::new(Violation::new(rule, message).counterexample(BTreeMap::new())))
}

/// What it would mean if a set were not empty. Each `for_` method fails unless its set is.
pub(crate) struct Violation {
    rule: Rule,
    message: String,
    /// The access of the proposal whose cell is shown.
    access: Option<AccessId>,
}

impl Violation {
    pub fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), access: None }
    }

    pub fn on(self, access: AccessId) -> Self {
        Self { access: Some(access), ..self }
    }

    pub fn for_parameters(&self, parameters: &Set, context: &Set) -> Result<(), Refusal> {
        self.unless_empty(&parameters.to_zero_dimensional(), context, |_, _| Ok(()))
    }

    /// For instances that neither program need run.
    pub fn for_bare_instances(
        &self,
        statement: &Statement,
        instances: &Set,
        context: &Set,
    ) -> Result<(), Refusal> {
        self.unless_empty(instances, context, |point, shown| {
            shown.instances.push(bare_instance(statement, point)?);
            Ok(())
        })
    }

    pub fn for_instances(
        &self,
        case: &Case,
        statement: usize,
        instances: &Set,
    ) -> Result<(), Refusal> {
        self.unless_empty(instances, case.context, |point, shown| {
            shown.instances.push(instance(case, statement, point)?);
            if let Some(id) = self.access {
                let access = case.new.access(id);
                shown.cell = Some(cell(case, access.array, &point.apply(&access.relation))?);
            }
            Ok(())
        })
    }

    /// `pairs` is `{ first instance -> second instance }`, whose accesses meet.
    pub fn for_pairs(
        &self,
        case: &Case,
        first: AccessId,
        second: AccessId,
        pairs: &Map,
    ) -> Result<(), Refusal> {
        self.unless_empty(&pairs.wrap(), case.context, |point, shown| {
            let pair = point.unwrap_map();
            let (a, b) = (pair.domain(), pair.range());
            let cells = a
                .apply(&case.new.access(first).relation)
                .intersect(&b.apply(&case.new.access(second).relation));
            shown.instances = both_instances(case, [first.statement, second.statement], point)?;
            shown.kind = case.new.kind_of(first, second);
            shown.cell = Some(cell(case, case.new.access(first).array, &cells)?);
            Ok(())
        })
    }

    pub fn for_instance_pairs(
        &self,
        case: &Case,
        statements: [usize; 2],
        pairs: &Map,
    ) -> Result<(), Refusal> {
        self.unless_empty(&pairs.wrap(), case.context, |point, shown| {
            shown.instances = both_instances(case, statements, point)?;
            Ok(())
        })
    }

    /// `wrong` is the part of `origin` that the look at `array` should not find.
    pub fn for_flow(
        &self,
        case: &Case,
        array: usize,
        look: &Look,
        origin: &Origin,
        wrong: &Map,
    ) -> Result<(), Refusal> {
        self.unless_empty(&wrong.wrap(), case.context, |point, shown| {
            let (reader, found) = (point.unwrap_map().domain(), point.unwrap_map().range());
            for (write, pairs) in &look.expected.writes {
                let writer = reader.apply(pairs);
                if shown.instances.is_empty() && !writer.is_empty()? {
                    let statement = case.changes.position(write.statement);
                    shown.instances.push(instance(case, statement, &writer)?);
                    shown.kind = look.reader.map(|_| DependenceKind::Raw);
                }
            }
            shown.cell = Some(match look.reader.map(|before| case.changes.after(before)) {
                Some(id) => {
                    shown.instances.push(instance(case, id.statement, &reader)?);
                    let access = case.new.access(id);
                    cell(case, access.array, &reader.apply(&access.relation))?
                }
                None => cell(case, array, &reader)?,
            });
            if let Origin::Written(write, _) = origin {
                shown.instead = Some(instance(case, write.statement, &found)?);
            }
            Ok(())
        })
    }

    fn unless_empty(
        &self,
        violations: &Set,
        context: &Set,
        describe: impl FnOnce(&Set, &mut Counterexample) -> Result<()>,
    ) -> Result<(), Refusal> {
        // Most sets are empty for any parameters, which is quicker to see.
        if violations.is_empty()? {
            return Ok(());
        }
        let violations = violations.intersect_params(context);
        if violations.is_empty()? {
            return Ok(());
        }
        let point = smallest(&violations)?;
        let names = point.space().parameter_names()?;
        let mut shown =
            self.counterexample(names.into_iter().zip(coordinates(&point, Dim::Param)?).collect());
        describe(&point, &mut shown)?;
        Err(Refusal::Illegal(Box::new(shown)))
    }

    fn counterexample(&self, parameters: BTreeMap<String, Integer>) -> Counterexample {
        Counterexample {
            rule: self.rule,
            message: self.message.clone(),
            parameters,
            instances: Vec::new(),
            cell: None,
            kind: None,
            instead: None,
        }
    }
}

/// Fixes each parameter and then each dimension in turn: to the least value that is not negative,
/// or else to the greatest.
fn smallest(set: &Set) -> Result<Set> {
    let mut set = set.clone();
    let parameters = set.dim(Dim::Param)?;
    for kind in [Dim::Param, Dim::Out] {
        for position in 0..set.dim(kind)? {
            let column = if kind == Dim::Param { position } else { parameters + position };
            let flat = set.move_dims(Dim::Out, 0, Dim::Param, 0, parameters);
            let non_negative = flat.lower_bound(Dim::Out, column, &0.into());
            let value = if non_negative.is_empty()? {
                flat.dim_max_val(column)
            } else {
                non_negative.dim_min_val(column)
            };
            set = set.fix(kind, position, &value);
        }
    }
    Ok(set)
}

fn coordinates(point: &Set, kind: Dim) -> Result<Vec<Integer>> {
    let sample = point.sample_point();
    let coordinate = |position| {
        let digits = sample.coordinate(kind, position).text()?;
        Ok(digits.parse::<i128>().map_or(Integer::Large(digits), Integer::from))
    };
    (0..point.dim(kind)?).map(coordinate).collect()
}

fn both_instances(case: &Case, statements: [usize; 2], pair: &Set) -> Result<Vec<Instance>> {
    let pair = pair.unwrap_map();
    Ok(vec![
        instance(case, statements[0], &pair.domain())?,
        instance(case, statements[1], &pair.range())?,
    ])
}

fn bare_instance(statement: &Statement, point: &Set) -> Result<Instance> {
    Ok(Instance {
        statement: statement.name.clone(),
        coordinates: coordinates(point, Dim::Out)?,
        old_time: None,
        new_time: None,
        file: statement.file.clone(),
        line: statement.line,
    })
}

fn instance(case: &Case, statement: usize, point: &Set) -> Result<Instance> {
    let old_time = case.changes.origin(statement).map(|origin| timestamp(&case.old, origin, point));
    Ok(Instance {
        old_time: old_time.transpose()?.flatten(),
        new_time: timestamp(&case.new, statement, point)?,
        ..bare_instance(&case.new.statements[statement], point)?
    })
}

fn timestamp(execution: &Execution, statement: usize, point: &Set) -> Result<Option<Vec<Integer>>> {
    for path in execution.paths(statement) {
        if point.is_subset(&path.instances)? {
            let times = point.map_by(&path.timestamp());
            return coordinates(&times.range(), Dim::Out).map(Some);
        }
    }
    Ok(None)
}

fn cell(case: &Case, array: usize, cells: &Set) -> Result<Cell> {
    let array = &case.arrays[array];
    let subscripts = coordinates(&smallest(cells)?, Dim::Out)?;
    Ok(Cell { array: array.name.clone(), subscripts, variable: array.variable.clone() })
}
