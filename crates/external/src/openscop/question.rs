//! From a SCoP to OpenScop.

use itertools::Itertools;
use jscop_isl::{Dim, Result, Set};
use jscop_model::{Access, Dependence, Error, Scop};
use jscop_schema::AccessKind;

use super::parts::{Part, outputs, parts, pieces};
use super::relation::{Affine, Matrix, affine, names, rows};

/// One affine piece of an access of a part.
pub(super) struct Reference<'a> {
    pub access: &'a Access,
    /// Among the statement's accesses.
    pub position: usize,
    pub instances: Set,
    /// The array's number, then the subscripts.
    pub cell: Vec<Affine>,
}

/// With dependences, they go into the `<dependence>` extension.
pub fn write_openscop(scop: &Scop, dependences: Option<&[Dependence]>) -> Result<String, Error> {
    let parameters = scop.context().space().parameter_names()?;
    let parts = parts(scop)?;
    let references = references(scop, &parts)?;
    let hull = scop.context().remove_divs().simple_hull();
    let context = Matrix { parameters: parameters.len(), rows: rows(&hull)?, ..Matrix::default() };

    let mut text =
        format!("<OpenScop>\n\n# Language\nC\n\nCONTEXT\n{context}\n# Parameter names\n");
    text += &match parameters.as_slice() {
        [] => "0\n".into(),
        names => format!("1\n<strings>\n{}\n</strings>\n", names.join(" ")),
    };
    text += &format!("\n# Statements\n{}\n", parts.len());
    let depth = parts.iter().map(|part| part.times.len()).max().unwrap_or(0).max(1);
    for (part, references) in parts.iter().zip(&references) {
        text += &statement(scop, part, references, depth)?;
    }
    text += &format!("\n<arrays>\n{}\n", scop.arrays().len());
    for (array, number) in scop.arrays().iter().zip(1..) {
        // Only an array that no access names can have a name that is not one word.
        let is_word = !array.name.is_empty()
            && array.name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let name = if is_word { array.name.clone() } else { format!("array_{number}") };
        text += &format!("{number} {name}\n");
    }
    text += "</arrays>\n";
    if let Some(dependences) = dependences {
        text += &super::dependences::extension(&parts, &references, dependences)?;
    }
    Ok(text + "\n</OpenScop>\n")
}

fn statement(scop: &Scop, part: &Part, references: &[Reference], depth: usize) -> Result<String> {
    let name = &scop.statements()[part.statement].name;
    let (iterators, parameters) = (part.instances.dim(Dim::Out)?, part.instances.dim(Dim::Param)?);
    let domain =
        Matrix { outputs: iterators, parameters, rows: rows(&part.hull)?, ..Matrix::default() };
    let mut times = part.times.clone();
    times.resize(depth, vec![0; iterators + parameters + 1]);
    let scattering = Matrix::of_functions(&times, iterators, parameters);

    let relations = 2 + references.len();
    let mut text = format!("\n# {name}\n{relations}\nDOMAIN\n{domain}SCATTERING\n{scattering}");
    for Reference { access, cell, .. } in references {
        let kind = match access.kind {
            AccessKind::Read => "READ",
            AccessKind::Write if access.must => "WRITE",
            AccessKind::Write => "MAY_WRITE",
        };
        text += &format!("{kind}\n{}", Matrix::of_functions(cell, iterators, parameters));
    }
    let names = names("i", iterators);
    let list = if names.is_empty() { String::new() } else { names.join(" ") + "\n" };
    Ok(text + &format!("1\n<body>\n{iterators}\n{list}{name}({});\n</body>\n", names.join(", ")))
}

/// For each part. A dimension that any access of an array cannot spell is left out of them all.
fn references<'a>(scop: &'a Scop, parts: &[Part]) -> Result<Vec<Vec<Reference<'a>>>> {
    let mut is_plain: Vec<_> =
        scop.arrays().iter().map(|array| vec![true; array.sizes.len()]).collect();
    let mut found = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        for (position, access) in scop.statements()[part.statement].accesses.iter().enumerate() {
            for (instances, subscripts) in subscripts(scop, access, &part.instances)? {
                for (is_plain, subscript) in is_plain[access.array].iter_mut().zip(&subscripts) {
                    *is_plain &= subscript.is_some();
                }
                found.push((index, position, access, instances, subscripts));
            }
        }
    }
    let mut references = parts.iter().map(|_| Vec::new()).collect_vec();
    for (index, position, access, instances, subscripts) in found {
        let mut number = vec![0; instances.dim(Dim::Out)? + instances.dim(Dim::Param)?];
        number.push(access.array as i128 + 1);
        let kept = subscripts.into_iter().zip(&is_plain[access.array]);
        let kept = kept.filter_map(|(subscript, is_plain)| subscript.filter(|_| *is_plain));
        let cell = [number].into_iter().chain(kept).collect();
        references[index].push(Reference { access, position, instances, cell });
    }
    Ok(references)
}

type Subscripts = Vec<Option<Affine>>;

fn subscripts(scop: &Scop, access: &Access, instances: &Set) -> Result<Vec<(Set, Subscripts)>> {
    let relation = &access.relation;
    if relation.is_single_valued()? {
        let pieces = pieces(scop, relation, instances)?.into_iter();
        return pieces.map(|(instances, cell)| Ok((instances, outputs(&cell)?))).collect();
    }
    // One instance touches many cells, which may still agree in some of their subscripts.
    let rank = relation.dim(Dim::Out)?;
    let subscript = |position: usize| {
        let alone = relation.project_out(Dim::Out, position + 1, rank - position - 1);
        let alone = alone.project_out(Dim::Out, 0, position);
        if !alone.is_single_valued()? {
            return Ok(None);
        }
        match pieces(scop, &alone, instances)?.as_slice() {
            [(_, function)] => affine(&function.at(0)),
            _ => Ok(None),
        }
    };
    Ok(vec![(instances.clone(), (0..rank).map(subscript).collect::<Result<_>>()?)])
}
