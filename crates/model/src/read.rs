//! From the wire form to the model, refusing what makes no sense.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use jscop_expr::Expr;
use jscop_isl::{Dim, Map, Parse, Set, Space};
use jscop_schema::{self as wire, Invalid, Jscop};

use crate::execution::Index;
use crate::read_order::read_order;
use crate::{Access, Array, Error, Proposal, Scop, Statement, limits, sense};

pub(crate) fn invalid(place: &str, cause: impl Into<String>) -> Error {
    Invalid::new(place, cause).into()
}

pub(crate) fn parse<T: Parse>(text: &str, place: &str) -> Result<T, Error> {
    T::parse(text)?.map_err(|cause| invalid(place, cause))
}

/// Parameters are matched by name, so one that the context lacks has no value.
pub(crate) fn within_parameters(set: &Set, context: &Set, place: &str) -> Result<(), Error> {
    check_parameter_names(&set.space(), place)?;
    let known = context.space().parameter_names()?;
    for (position, name) in set.space().parameter_names()?.iter().enumerate() {
        if !known.contains(name) && set.involves_dims(Dim::Param, position, 1)? {
            return Err(invalid(place, format!("the original has no parameter `{name}`")));
        }
    }
    Ok(())
}

/// Two parameters cannot be told apart unless each has a name of its own.
fn check_parameter_names(space: &Space, place: &str) -> Result<(), Error> {
    let names = space.parameter_names()?;
    let distinct: BTreeSet<_> = names.iter().filter(|name| !name.is_empty()).collect();
    if distinct.len() == names.len() {
        return Ok(());
    }
    Err(invalid(place, "each parameter must have a name of its own"))
}

impl Scop {
    pub fn read(file: &Jscop) -> Result<Self, Error> {
        limits::check(file)?;
        let mut context = parameter_set(&file.context, "/context")?;
        if let Some(when) = &file.when {
            context = context.intersect(&parameter_set(when, "/when")?);
        }
        let inferred_rank = Some(if file.arrays.is_some() { 0 } else { usize::MAX });
        let mut reader = Reader { inferred_rank, ..Reader::default() };
        reader.declare_arrays(file, &context)?;
        let statements = reader.statements(file)?;
        for statement in &statements {
            context = context.align_params(&statement.domain.space());
            for access in &statement.accesses {
                context = context.align_params(&access.relation.space());
            }
        }
        let (order, repeated) = read_order(file, &statements, &reader.arrays, &context, None)?;
        let scop = Self {
            index: Rc::new(Index::new(&statements, &order)),
            context,
            arrays: reader.arrays,
            statements,
            order,
            target: file.target.unwrap_or_default(),
            profile: file.profile.clone().map(Rc::new),
            processors: file.processors.clone(),
            is_stock: file.version.is_none(),
        };
        sense::check(&scop, &repeated)?;
        Ok(scop)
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
        let context = if file.context == written.context {
            known.clone()
        } else {
            parameters(&file.context, "/context")?
        };
        let when = file.when.as_deref().map(|when| parameters(when, "/when")).transpose()?;
        let mut reader = Reader::after(original, written);
        reader.declare_arrays(file, known)?;
        let statements = reader.statements(file)?;
        let meant = when.as_ref().map_or(known.clone(), |when| known.intersect(when));
        let (order, repeated) =
            read_order(file, &statements, &reader.arrays, &meant, Some(written))?;
        let wholes = file.statements.iter().map(|statement| statement.part_of.clone());
        let parts = wholes.enumerate().filter_map(|(part, whole)| Some((part, whole?))).collect();
        let (processor, arrays) = (file.processor, reader.arrays);
        Ok(Self { context, when, processor, arrays, statements, parts, order, repeated })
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
    check_parameter_names(&set.space(), place)?;
    Ok(set)
}

pub(crate) fn check_starts_from(map: &Map, domain: &Set, place: &str) -> Result<(), Error> {
    if map.space().domain().has_equal_tuples(&domain.space())? {
        return Ok(());
    }
    let (name, dimensions) = (domain.tuple_name().unwrap_or_default(), domain.dim(Dim::Out)?);
    Err(invalid(place, format!("the map must start from {name} with {dimensions} dimensions")))
}

/// Parses each distinct text once: most of a candidate repeats its original.
#[derive(Default)]
struct Reader<'a> {
    /// The original's context, when a candidate is read.
    known: Option<&'a Set>,
    /// Undeclared arrays up to this rank are taken as the accesses show them.
    inferred_rank: Option<usize>,
    arrays: Vec<Array>,
    positions: HashMap<String, usize>,
    domains: HashMap<&'a str, Set>,
    relations: HashMap<&'a str, Map>,
    sizes: HashMap<&'a str, Option<Expr>>,
}

impl<'a> Reader<'a> {
    fn after(original: &'a Scop, written: &'a Jscop) -> Self {
        let mut reader = Self { known: Some(original.context()), ..Self::default() };
        for array in original.arrays() {
            reader.declare(array.clone());
        }
        for (text, array) in written.arrays.iter().flatten().zip(original.arrays()) {
            reader.sizes.extend(text.sizes.iter().map(String::as_str).zip(array.sizes.clone()));
        }
        for (text, statement) in written.statements.iter().zip(original.statements()) {
            reader.domains.insert(&text.domain, statement.domain.clone());
            for (text, access) in text.accesses.iter().zip(&statement.accesses) {
                reader.relations.insert(&text.relation, access.relation.clone());
            }
        }
        reader
    }

    /// Takes the place of the original's array of that name, if there is one.
    fn declare(&mut self, array: Array) -> usize {
        let position = *self.positions.entry(array.name.clone()).or_insert(self.arrays.len());
        match self.arrays.get_mut(position) {
            Some(existing) => *existing = array,
            None => self.arrays.push(array),
        }
        position
    }

    fn declare_arrays(&mut self, file: &'a Jscop, context: &Set) -> Result<(), Error> {
        let parameters = context.space().parameter_names()?.join(", ");
        let mut declared = Vec::new();
        for (index, array) in file.arrays.iter().flatten().enumerate() {
            let sizes = array.sizes.iter().map(|size| self.size(size, &parameters));
            let sizes = sizes.collect::<Result<_, _>>()?;
            let wire::Array { name, element, variable, temporary, .. } = array.clone();
            let array = Array { name, element: Some(element), sizes, live: !temporary, variable };
            declared.push((format!("/arrays/{index}"), array));
        }
        for (index, scalar) in file.scalars.iter().enumerate() {
            let wire::Scalar { name, element, variable, temporary, .. } = scalar.clone();
            let (element, sizes) = (Some(element), Vec::new());
            let array = Array { name, element, sizes, live: !temporary, variable };
            declared.push((format!("/scalars/{index}"), array));
        }
        let mut names = BTreeSet::new();
        for (place, array) in declared {
            if !names.insert(array.name.clone()) {
                return Err(invalid(&place, format!("`{}` is declared twice", array.name)));
            }
            if array
                .sizes
                .iter()
                .flatten()
                .any(|size| size.as_constant().is_some_and(i128::is_negative))
            {
                return Err(invalid(&place, format!("a size of `{}` is negative", array.name)));
            }
            self.declare(array);
        }
        Ok(())
    }

    fn size(&mut self, text: &'a str, parameters: &str) -> Result<Option<Expr>, Error> {
        if !self.sizes.contains_key(text) {
            self.sizes.insert(text, read_size(text, parameters)?);
        }
        Ok(self.sizes[text].clone())
    }

    fn check_parameters(&self, set: &Set, place: &str) -> Result<(), Error> {
        within_parameters(set, self.known.unwrap_or(set), place)
    }

    fn statements(&mut self, file: &'a Jscop) -> Result<Vec<Statement>, Error> {
        let mut names = BTreeSet::new();
        let mut statements = Vec::new();
        for (index, statement) in file.statements.iter().enumerate() {
            let (name, place) = (&statement.name, format!("/statements/{index}"));
            if !names.insert(name) {
                let cause = format!("two statements are named {name}");
                return Err(invalid(&format!("{place}/name"), cause));
            }
            let domain = self.domain(statement, &format!("{place}/domain"))?;
            let mut accesses = Vec::new();
            for (position, access) in statement.accesses.iter().enumerate() {
                let place = format!("{place}/accesses/{position}/relation");
                accesses.push(self.access(access, &domain, &place)?);
            }
            statements.push(Statement {
                name: name.clone(),
                domain,
                accesses,
                is_copy: statement.copy,
                reduction: statement.reduction.clone(),
                operations: statement.operations.clone(),
                guarded: statement.guarded.clone(),
                repeated: statement.repeated.clone(),
                file: statement.file.clone(),
                line: statement.line,
            });
        }
        Ok(statements)
    }

    fn domain(&self, statement: &wire::Statement, place: &str) -> Result<Set, Error> {
        let domain = match self.domains.get(statement.domain.as_str()) {
            Some(domain) => domain.clone(),
            None => parse(&statement.domain, place)?,
        };
        let (space, name) = (domain.space(), &statement.name);
        if space.is_params()? || space.is_wrapping()? || domain.tuple_name().as_ref() != Some(name)
        {
            return Err(invalid(place, format!("the instances must be written {name}[...]")));
        }
        self.check_parameters(&domain, place)?;
        Ok(domain)
    }

    fn access(
        &mut self,
        access: &'a wire::Access,
        domain: &Set,
        place: &str,
    ) -> Result<Access, Error> {
        if !self.relations.contains_key(access.relation.as_str()) {
            let relation: Map = parse(&access.relation, place)?;
            self.check_parameters(&relation.wrap(), place)?;
            self.relations.insert(&access.relation, relation);
        }
        let relation = self.relations[access.relation.as_str()].clone();
        check_starts_from(&relation, domain, place)?;
        let (false, Some(name)) =
            (relation.space().range().is_wrapping()?, relation.tuple_name(Dim::Out))
        else {
            return Err(invalid(place, "the cells must be written NAME[subscripts]"));
        };
        let rank = relation.dim(Dim::Out)?;
        let array = match self.positions.get(&name) {
            Some(array) => *array,
            None if Some(rank) <= self.inferred_rank => {
                let (name, sizes) = (name.clone(), vec![None; rank]);
                self.declare(Array { name, element: None, sizes, live: true, variable: None })
            }
            None => return Err(invalid(place, format!("the array `{name}` is not declared"))),
        };
        let declared = self.arrays[array].sizes.len();
        if declared != rank {
            let cause =
                format!("`{name}` has {declared} dimensions, and this gives {rank} subscripts");
            return Err(invalid(place, cause));
        }
        Ok(Access { kind: access.kind, must: access.must, array, relation })
    }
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
