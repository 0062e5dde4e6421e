//! A proposal may change the order and the storage, and nothing else.

use std::collections::BTreeMap;

use jscop_isl::Set;
use jscop_model::{Access, Array, Proposal, Scop, Statement};
use jscop_schema::Rule;

use crate::Refusal;
use crate::witness::{Violation, refuse};

/// The proposal's parts, with every premise taken from the original.
pub(crate) struct Accepted {
    pub arrays: Vec<Array>,
    pub statements: Vec<Statement>,
    /// Each statement's position in the original; `None` for a copy.
    pub origins: Vec<Option<usize>>,
}

pub(crate) fn accept(scop: &Scop, proposal: &Proposal, context: &Set) -> Result<Accepted, Refusal> {
    let narrowed = scop.context().subtract(&proposal.context);
    Violation::new(
        Rule::Premises,
        "the context is narrower than the original's; to hold only for some parameters, use `when`",
    )
    .for_parameters(&narrowed, context)?;

    let mut arrays = scop.arrays().to_vec();
    for (own, declared) in arrays.iter().zip(&proposal.arrays) {
        let is_retyped = own.element.is_some() && own.element != declared.element;
        let is_resized = own.sizes.len() != declared.sizes.len()
            || own
                .sizes
                .iter()
                .zip(&declared.sizes)
                .skip(1)
                .any(|(own, new)| own.is_some() && own != new);
        if own.name != declared.name || is_retyped || is_resized {
            let message = match &own.element {
                Some(element) if is_retyped => {
                    format!("`{}` has another type than the original's `{element}`", own.name)
                }
                _ => format!("`{}` has another shape than in the original", own.name),
            };
            return Err(refuse(Rule::Premises, message));
        }
    }
    arrays.extend(
        proposal
            .arrays
            .iter()
            .skip(arrays.len())
            .map(|array| Array { live: false, ..array.clone() }),
    );

    let mut unmatched: BTreeMap<_, _> = scop
        .statements()
        .iter()
        .enumerate()
        .map(|(index, statement)| (&statement.name, index))
        .collect();
    let (mut statements, mut origins) = (Vec::new(), Vec::new());
    for statement in &proposal.statements {
        let origin = unmatched.remove(&statement.name);
        statements.push(match origin {
            Some(origin) => same_statement(&scop.statements()[origin], statement, context)?,
            None => copy(statement, context)?,
        });
        origins.push(origin);
    }
    match unmatched.into_keys().next() {
        Some(name) => Err(refuse(Rule::Premises, format!("the statement {name} is missing"))),
        None => Ok(Accepted { arrays, statements, origins }),
    }
}

fn same_statement(
    own: &Statement,
    proposed: &Statement,
    context: &Set,
) -> Result<Statement, Refusal> {
    let name = &own.name;
    let other_domain = format!("{name} has another domain than in the original");
    if !own.domain.space().has_equal_tuples(&proposed.domain.space())? {
        return Err(refuse(Rule::Premises, other_domain));
    }
    if !own.domain.plain_is_equal(&proposed.domain)? {
        let differing =
            own.domain.subtract(&proposed.domain).union(&proposed.domain.subtract(&own.domain));
        Violation::new(Rule::Premises, other_domain)
            .for_bare_instances(own, &differing, context)?;
    }
    let kinds = |statement: &Statement| {
        statement.accesses.iter().map(|access| access.kind).collect::<Vec<_>>()
    };
    if kinds(own) != kinds(proposed) {
        return Err(refuse(
            Rule::Premises,
            format!("{name} has other reads and writes than in the original"),
        ));
    }
    let accesses = own.accesses.iter().zip(&proposed.accesses);
    let accesses = accesses.map(|(own, proposed)| Access { must: own.must, ..proposed.clone() });
    Ok(Statement { accesses: accesses.collect(), ..own.clone() })
}

fn copy(statement: &Statement, context: &Set) -> Result<Statement, Refusal> {
    let name = &statement.name;
    if !statement.is_copy {
        return Err(refuse(
            Rule::Premises,
            format!("the original has no statement {name}, and it is not declared a copy"),
        ));
    }
    match statement.accesses.as_slice() {
        _ if !statement.domain.intersect_params(context).is_bounded()? => {
            Err(refuse(Rule::Premises, format!("the copy {name} has infinitely many instances")))
        }
        [read, write] if !read.is_write() && write.is_write() => Ok(Statement::copy(
            statement.domain.clone(),
            (read.array, read.relation.clone()),
            (write.array, write.relation.clone()),
        )),
        _ => Err(refuse(
            Rule::Premises,
            format!("the copy {name} must have one read, then one write"),
        )),
    }
}
