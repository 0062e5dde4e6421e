//! The `<dependence>` extension, in the layout of osl 0.9.5.

use jscop_isl::{Dim, Map, Result};
use jscop_model::{AccessId, Dependence};
use jscop_schema::DependenceKind;

use super::parts::Part;
use super::question::Reference;
use super::relation::{Matrix, Row, rows};

/// One end of a dependence, with the positions of its OpenScop statement and of its access there.
#[derive(Clone, Copy)]
struct End<'a> {
    label: usize,
    part: &'a Part,
    index: usize,
    reference: &'a Reference<'a>,
}

pub(super) fn extension(
    parts: &[Part],
    references: &[Vec<Reference>],
    dependences: &[Dependence],
) -> Result<String> {
    let ends = |id: AccessId| {
        let parts = parts.iter().enumerate().filter(|(_, part)| part.statement == id.statement);
        let all = parts.flat_map(|(label, part)| {
            let references = references[label].iter().enumerate();
            references.map(move |(index, reference)| End { label, part, index, reference })
        });
        all.filter(|end| end.reference.position == id.position).collect::<Vec<_>>()
    };
    let mut entries = Vec::new();
    for dependence in dependences {
        for (source, sink) in itertools::iproduct!(ends(dependence.source), ends(dependence.sink)) {
            let pairs = dependence.pairs.intersect_domain(&source.reference.instances);
            let pairs = pairs.intersect_range(&sink.reference.instances);
            for (depth, pairs) in by_depth(pairs, source.part, sink.part)? {
                let pairs = pairs.wrap().align_params(&source.part.instances.space());
                for convex in pairs.remove_divs().basic_sets()? {
                    entries.push(entry(dependence.kind, [source, sink], depth, rows(&convex)?)?);
                }
            }
        }
    }
    Ok(format!("\n<dependence>\n{}\n{}</dependence>\n", entries.len(), entries.concat()))
}

/// The pairs that each coordinate of the timestamps orders, with the number of loops down to it.
fn by_depth(mut tied: Map, source: &Part, sink: &Part) -> Result<Vec<(usize, Map)>> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for position in 0..source.times.len().min(sink.times.len()) {
        let [first, second] = [source, sink].map(|part| part.timestamp.at(position));
        depth += usize::from(!(first.is_constant()? && second.is_constant()?));
        let [first, second] = [first, second].map(|time| time.to_piecewise());
        let ordered = tied.intersect(&first.lt_map(&second));
        if !ordered.is_empty()? {
            found.push((depth, ordered.coalesce()));
        }
        tied = tied.intersect(&first.eq_map(&second));
    }
    Ok(found)
}

/// The columns are the source's iterators and cell, then the sink's iterators and cell.
fn entry(kind: DependenceKind, ends: [End; 2], depth: usize, pairs: Vec<Row>) -> Result<String> {
    let [source, sink] = ends;
    let parameters = source.part.instances.dim(Dim::Param)?;
    let (first, second) =
        (source.part.instances.dim(Dim::Out)?, sink.part.instances.dim(Dim::Out)?);
    let rank = source.reference.cell.len();
    let zeros = |count| vec![0; count];
    let mut rows = Vec::new();
    for Row { is_equality, function: old } in pairs {
        let (both, rest) = old.split_at(first + second);
        let function = [&both[..first], &zeros(rank), &both[first..], &zeros(rank), rest].concat();
        rows.push(Row { is_equality, function });
    }
    for (end, own, before, after) in
        [(source, first, 0, second + rank), (sink, second, first + rank, 0)]
    {
        for row in Matrix::of_functions(&end.reference.cell, own, parameters).rows {
            let (cell, rest) = row.function.split_at(rank);
            let function =
                [&zeros(before), &rest[..own], cell, &zeros(after), &rest[own..]].concat();
            rows.push(Row { is_equality: true, function });
        }
    }
    let matrix =
        Matrix { outputs: first + rank, inputs: second + rank, locals: 0, parameters, rows };
    let kind = match kind {
        DependenceKind::Raw => "RAW",
        DependenceKind::War => "WAR",
        DependenceKind::Waw => "WAW",
    };
    let numbers = [source.label, sink.label, depth, source.index, sink.index];
    let numbers = numbers.map(|number| format!("{number}\n")).concat();
    Ok(format!("{kind}\n{numbers}{first} {rank} {second} {rank} 0 0 0 0\nUNDEFINED\n{matrix}"))
}
