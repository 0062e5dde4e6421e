//! From the model to the wire form.

use std::hash::Hasher;

use jscop_expr::{Atom, Expr};
use jscop_isl::{Result, Set};
use jscop_schema::{self as wire, Digests, FORMAT_VERSION, Jscop};
use xxhash_rust::xxh3::Xxh3;

use crate::{Access, Array, Proposal, Scop, Statement, Tree, flat};

/// Hashes both forms of the order. Neither spacing nor the order of the statements counts.
pub(crate) fn digests(file: &Jscop) -> Digests {
    let digest = |mut texts: Vec<&str>| {
        texts.sort_unstable();
        let mut hasher = Xxh3::new();
        texts
            .iter()
            .flat_map(|text| text.split_whitespace())
            .for_each(|word| hasher.write(word.as_bytes()));
        format!("{:016x}", hasher.finish())
    };
    Digests {
        maps: digest(
            file.statements.iter().filter_map(|statement| statement.schedule.as_deref()).collect(),
        ),
        tree: digest(file.sched_tree.as_deref().into_iter().collect()),
    }
}

/// Whether something else has changed the order since we wrote it.
pub fn is_edited(file: &Jscop) -> bool {
    file.digests != Some(digests(file))
}

/// Writes the flat maps and, unless the file is stock Polly's, the tree.
/// The file has the same statements in the same order.
pub fn write_order(
    file: &mut Jscop,
    statements: &[Statement],
    arrays: &[Array],
    order: &Tree,
) -> Result<()> {
    for (written, map) in file.statements.iter_mut().zip(flat::from_tree(statements, order)) {
        written.schedule = Some(map.text()?);
    }
    let is_ours = file.version == Some(FORMAT_VERSION);
    file.sched_tree = is_ours.then(|| order.text(statements, arrays)).transpose()?;
    file.digests = is_ours.then(|| digests(file));
    Ok(())
}

impl Proposal {
    /// The file that `original` was read from, with this proposal's changes. The proposal has the
    /// original's statements first, in their order.
    pub fn write(&self, original: &Scop, written: &Jscop) -> Result<Jscop> {
        let mut file =
            Jscop { recipe: None, tuned_by: None, versions: Vec::new(), ..written.clone() };
        file.processor = self.processor.or(file.processor);
        if let Some(when) = &self.when {
            file.when =
                Some(original.context().intersect(when).gist(&original_context(written)?).text()?);
        }
        for array in &self.arrays[original.arrays().len()..] {
            array.declare(&mut file);
        }
        for ((statement, before), written) in
            self.statements.iter().zip(original.statements()).zip(&mut file.statements)
        {
            if !statement.domain.plain_is_equal(&before.domain)? {
                written.domain = statement.domain.text()?;
            }
            for ((access, before), written) in
                statement.accesses.iter().zip(&before.accesses).zip(&mut written.accesses)
            {
                if access.array != before.array
                    || !access.relation.plain_is_equal(&before.relation)?
                {
                    written.relation = access.relation.text()?;
                }
            }
        }
        for (position, statement) in
            self.statements.iter().enumerate().skip(original.statements().len())
        {
            let part_of = self.parts.get(&position).cloned();
            file.statements.push(wire::Statement { part_of, ..statement.to_wire()? });
        }
        let is_symbolic = |size: &String| size != "*" && size.parse::<u64>().is_err();
        if original.is_stock()
            && file.arrays.iter().flatten().flat_map(|array| &array.sizes).any(is_symbolic)
        {
            // Stock Polly's importer aborts on such a size, even in its own export.
            file.arrays = None;
        }
        write_order(&mut file, &self.statements, &self.arrays, &self.order)?;
        Ok(file)
    }
}

/// The context without the `when` that the file may already have, which must not be lost.
fn original_context(file: &Jscop) -> Result<Set> {
    <Set as jscop_isl::Parse>::parse(&file.context)?.map_err(jscop_isl::Error::Failed)
}

impl Array {
    /// Adds the array to the file's `arrays` or `scalars`.
    pub fn declare(&self, file: &mut Jscop) {
        let (name, variable, temporary) = (self.name.clone(), self.variable.clone(), !self.live);
        let (element, unknown) = (self.element.clone().unwrap_or_default(), Default::default());
        if self.sizes.is_empty() {
            file.scalars.push(wire::Scalar { name, element, variable, temporary, unknown });
        } else {
            let sizes =
                self.sizes.iter().map(|size| size.as_ref().map_or("*".into(), size_text)).collect();
            file.arrays.get_or_insert_default().push(wire::Array {
                name,
                sizes,
                element,
                variable,
                temporary,
                unknown,
            });
        }
    }
}

/// isl reads `min`, `max` and `floord` as we print them, but not a choice by `&&` and `==`.
fn size_text(size: &Expr) -> String {
    let has_choice = size
        .terms()
        .flat_map(|(monomial, _)| monomial)
        .any(|atom| matches!(atom, Atom::Select(..)));
    if has_choice { "*".into() } else { size.to_string() }
}

impl Statement {
    /// Without a schedule, which [`write_order`] adds.
    pub fn to_wire(&self) -> Result<wire::Statement> {
        let access = |access: &Access| {
            Ok(wire::Access {
                kind: access.kind,
                relation: access.relation.text()?,
                must: access.must,
                unknown: Default::default(),
            })
        };
        Ok(wire::Statement {
            name: self.name.clone(),
            domain: self.domain.text()?,
            accesses: self.accesses.iter().map(access).collect::<Result<_>>()?,
            copy: self.is_copy,
            reduction: self.reduction.clone(),
            operations: self.operations.clone(),
            guarded: self.guarded.clone(),
            repeated: self.repeated.clone(),
            file: self.file.clone(),
            line: self.line,
            ..Default::default()
        })
    }
}
