//! From the wire form to the model, refusing what makes no sense.

use std::collections::BTreeSet;

use jscop_expr::Expr;
use jscop_isl::{Dim, Map, Parse, Set};
use jscop_schema::{self as wire, AccessKind, Invalid, Jscop};

use crate::read_order::read_order;
use crate::{Access, Array, Error, Proposal, Scop, Statement, limits};

pub(crate) fn invalid(place: &str, cause: impl Into<String>) -> Error {
    Invalid::new(place, cause).into()
}

pub(crate) fn parse<T: Parse>(text: &str, place: &str) -> Result<T, Error> {
    T::parse(text)?.map_err(|cause| invalid(place, cause))
}

/// Parameters are matched by name, so one that the context lacks has no value.
pub(crate) fn within_parameters(set: &Set, context: &Set, place: &str) -> Result<(), Error> {
    let known = context.space().parameter_names()?;
    for (position, name) in set.space().parameter_names()?.iter().enumerate() {
        if !known.contains(name) && set.involves_dims(Dim::Param, position, 1)? {
            return Err(invalid(place, format!("the original has no parameter `{name}`")));
        }
    }
    Ok(())
}

impl Scop {
    pub fn read(file: &Jscop) -> Result<Self, Error> {
        limits::check(file)?;
        let mut context = parameter_set(&file.context, "/context")?;
        if let Some(when) = &file.when {
            context = context.intersect(&parameter_set(when, "/when")?);
        }
        let mut arrays = declared_arrays(file, &context)?;
        let may_infer = |rank| rank == 0 || file.arrays.is_none();
        let statements = read_statements(file, &mut arrays, &may_infer)?;
        for statement in &statements {
            context = context.align_params(&statement.domain.space());
            for access in &statement.accesses {
                context = context.align_params(&access.relation.space());
            }
        }
        let (order, repeated) = read_order(file, &statements, &arrays, &context, None)?;
        let scop = Self {
            context,
            arrays,
            statements,
            order,
            target: file.target.unwrap_or_default(),
            is_stock: file.version.is_none(),
        };
        scop.check_runs_once(&repeated)?;
        Ok(scop)
    }

    fn check_runs_once(&self, repeated: &[(usize, Set)]) -> Result<(), Error> {
        let execution = self.execution();
        let is_possible = |instances: &Set| {
            instances.intersect_params(&self.context).is_empty().map(|empty| !empty)
        };
        for (index, statement) in self.statements.iter().enumerate() {
            let refuse = |key, cause| {
                Err(invalid(
                    &format!("/statements/{index}/{key}"),
                    format!("{} {cause}", statement.name),
                ))
            };
            if !statement.domain.is_bounded()?
                && !statement.domain.intersect_params(&self.context).is_bounded()?
            {
                return refuse("domain", "has infinitely many instances");
            }
            let coverage = execution.coverage(index, repeated);
            if is_possible(&coverage.repeated)? {
                return refuse("schedule", "has instances that run more than once");
            }
            if is_possible(&coverage.missed)? {
                return refuse("schedule", "has instances that the schedule misses");
            }
        }
        Ok(())
    }
}

impl Proposal {
    /// `written` is the file that `original` was read from.
    pub fn read(file: &Jscop, original: &Scop, written: &Jscop) -> Result<Self, Error> {
        limits::check(file)?;
        let known = original.context();
        let parameters = |text: &str, place| {
            let set = parameter_set(text, place)?;
            within_parameters(&set, known, place).map(|()| set)
        };
        let context = parameters(&file.context, "/context")?;
        let when = file.when.as_deref().map(|when| parameters(when, "/when")).transpose()?;
        let mut arrays = original.arrays().to_vec();
        for declared in declared_arrays(file, known)? {
            match arrays.iter_mut().find(|array| array.name == declared.name) {
                Some(array) => *array = declared,
                None => arrays.push(declared),
            }
        }
        let statements = read_statements(file, &mut arrays, &|_| false)?;
        for (index, statement) in statements.iter().enumerate() {
            within_parameters(&statement.domain, known, &format!("/statements/{index}/domain"))?;
            for (position, access) in statement.accesses.iter().enumerate() {
                within_parameters(&access.relation.wrap(), known, &access_place(index, position))?;
            }
        }
        let meant = when.as_ref().map_or(known.clone(), |when| known.intersect(when));
        let (order, repeated) = read_order(file, &statements, &arrays, &meant, Some(written))?;
        Ok(Self { context, when, arrays, statements, order, repeated })
    }
}

fn parameter_set(text: &str, place: &str) -> Result<Set, Error> {
    let set: Set = parse(text, place)?;
    if !set.space().is_params()? {
        return Err(invalid(
            place,
            "this must constrain parameters only, as in `[n] -> { : n > 0 }`",
        ));
    }
    Ok(set)
}

fn declared_arrays(file: &Jscop, context: &Set) -> Result<Vec<Array>, Error> {
    let parameters = context.space().parameter_names()?.join(", ");
    let mut arrays = Vec::new();
    let mut declare = |place: String, array: Array| {
        if arrays.iter().any(|other: &Array| other.name == array.name) {
            return Err(invalid(&place, format!("`{}` is declared twice", array.name)));
        }
        arrays.push(array);
        Ok(())
    };
    for (index, array) in file.arrays.iter().flatten().enumerate() {
        let wire::Array { name, sizes, element, variable, temporary, .. } = array.clone();
        let sizes =
            sizes.iter().map(|size| read_size(size, &parameters)).collect::<Result<_, _>>()?;
        declare(
            format!("/arrays/{index}"),
            Array { name, element: Some(element), sizes, live: !temporary, variable },
        )?;
    }
    for (index, scalar) in file.scalars.iter().enumerate() {
        let wire::Scalar { name, element, variable, temporary, .. } = scalar.clone();
        declare(
            format!("/scalars/{index}"),
            Array { name, element: Some(element), sizes: Vec::new(), live: !temporary, variable },
        )?;
    }
    Ok(arrays)
}

/// Stock Polly also writes sizes in LLVM's notation, which tell us nothing.
fn read_size(text: &str, parameters: &str) -> Result<Option<Expr>, Error> {
    if text == "*" {
        return Ok(None);
    }
    if let Ok(number) = text.parse::<i64>() {
        return Ok(Some(i128::from(number).into()));
    }
    Ok(match Map::parse(&format!("[{parameters}] -> {{ [] -> [({text})] }}"))? {
        Ok(size) if size.is_single_valued()? && size.domain().plain_is_universe()? => {
            <[Expr; 1]>::try_from(Expr::from_map(&size)?).ok().map(|[size]| size)
        }
        _ => None,
    })
}

fn access_place(statement: usize, position: usize) -> String {
    format!("/statements/{statement}/accesses/{position}/relation")
}

/// `may_infer` says whether an undeclared array of some rank is taken as the accesses show it.
fn read_statements(
    file: &Jscop,
    arrays: &mut Vec<Array>,
    may_infer: &dyn Fn(usize) -> bool,
) -> Result<Vec<Statement>, Error> {
    let mut names = BTreeSet::new();
    let mut statements = Vec::new();
    for (index, statement) in file.statements.iter().enumerate() {
        let wire::Statement { name, copy, reduction, operations, file, line, .. } =
            statement.clone();
        if !names.insert(name.clone()) {
            return Err(invalid(
                &format!("/statements/{index}/name"),
                format!("two statements are named {name}"),
            ));
        }
        let place = format!("/statements/{index}/domain");
        let domain: Set = parse(&statement.domain, &place)?;
        if domain.space().is_params()?
            || domain.space().is_wrapping()?
            || domain.tuple_name().as_ref() != Some(&name)
        {
            return Err(invalid(&place, format!("the instances must be written {name}[...]")));
        }
        let mut accesses = Vec::new();
        for (position, access) in statement.accesses.iter().enumerate() {
            accesses.push(read_access(
                access,
                &domain,
                arrays,
                may_infer,
                &access_place(index, position),
            )?);
        }
        let statement =
            Statement { name, domain, accesses, is_copy: copy, reduction, operations, file, line };
        check_reduction(&statement, &format!("/statements/{index}/reduction"))?;
        statements.push(statement);
    }
    Ok(statements)
}

pub(crate) fn check_starts_from(map: &Map, domain: &Set, place: &str) -> Result<(), Error> {
    if map.space().domain().has_equal_tuples(&domain.space())? {
        return Ok(());
    }
    let (name, dimensions) = (domain.tuple_name().unwrap_or_default(), domain.dim(Dim::Out)?);
    Err(invalid(place, format!("the map must start from {name} with {dimensions} dimensions")))
}

fn read_access(
    access: &wire::Access,
    domain: &Set,
    arrays: &mut Vec<Array>,
    may_infer: &dyn Fn(usize) -> bool,
    place: &str,
) -> Result<Access, Error> {
    let relation: Map = parse(&access.relation, place)?;
    check_starts_from(&relation, domain, place)?;
    let name = relation
        .tuple_name(Dim::Out)
        .filter(|_| relation.space().range().is_wrapping() == Ok(false));
    let name = name.ok_or_else(|| invalid(place, "the cells must be written NAME[subscripts]"))?;
    let rank = relation.dim(Dim::Out)?;
    let array = match arrays.iter().position(|array| array.name == name) {
        Some(array) => array,
        None if may_infer(rank) => {
            arrays.push(Array {
                name: name.clone(),
                element: None,
                sizes: vec![None; rank],
                live: true,
                variable: None,
            });
            arrays.len() - 1
        }
        None => return Err(invalid(place, format!("the array `{name}` is not declared"))),
    };
    let declared = arrays[array].sizes.len();
    if declared != rank {
        return Err(invalid(
            place,
            format!("`{name}` has {declared} dimensions, and this gives {rank} subscripts"),
        ));
    }
    Ok(Access { kind: access.kind, must: access.must, array, relation })
}

fn check_reduction(statement: &Statement, place: &str) -> Result<(), Error> {
    let Some(reduction) = &statement.reduction else { return Ok(()) };
    let kind = |position: usize| statement.accesses.get(position).map(|access| access.kind);
    if kind(reduction.read) != Some(AccessKind::Read)
        || kind(reduction.write) != Some(AccessKind::Write)
    {
        return Err(invalid(
            place,
            "`read` and `write` must be the positions of a read and a write",
        ));
    }
    Ok(())
}
