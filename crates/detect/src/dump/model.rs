//! The text for domains, arrays, statements and checks.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};

use crate::domains::modeller::Modeller;
use crate::dump::flow::early_read;
use crate::dump::labels::Labels;
use crate::early::stage::Stage;
use crate::guards::Guarded;
use crate::ir::instructions::operation_name;
use crate::memory::Memory;
use crate::statements::Translated;
use crate::types::body::Term;
use crate::types::cells::{Reach, Reference, Variable};
use crate::types::layout::Layout;

type Lines = jscop_isl::Result<Vec<String>>;

pub(super) fn domains(labels: &Labels, modeller: &Modeller) -> Lines {
    let mut lines = Vec::new();
    for &block in &modeller.region.blocks {
        let domain = modeller.domain(block).gist_params(&modeller.assumptions.modest);
        let note = if modeller.is_exact(block) { "" } else { ", as data decides" };
        lines.push(format!("{}: {}{note}", labels.block(block), Cond::from_set(&domain)?));
    }
    let assumed = modeller.assumptions.listed.iter();
    lines.extend(assumed.map(|assumption| format!("assume {}", assumption.condition)));
    Ok(lines)
}

fn cell(variables: &[Variable], cell: &Reference) -> String {
    let subscripts = cell.subscripts.iter().map(|subscript| format!("[{subscript}]")).join("");
    let reach = match &cell.reach {
        Reach::One => String::new(),
        Reach::Maybe(condition) if condition.is_true() => " or none".into(),
        Reach::Maybe(condition) => format!(" or none, and only if {condition}"),
        Reach::Within(count) => format!(" or one of the next {}", count - 1),
        Reach::Anywhere => " or any other".into(),
    };
    format!("{}{subscripts}{reach}", variables[cell.array].name)
}

pub(super) fn memory(labels: &Labels, memory: &Memory) -> Vec<String> {
    let Memory { inventory, arrays, cells, .. } = memory;
    let declarations = arrays.variables.iter().filter_map(|variable| {
        let Layout { root, origin, strides, .. } = variable.layout.as_ref()?;
        let size = |size: &Option<Expr>| format!("[{}]", size.iter().join(""));
        let tables = root.tables.iter().map(|table| format!(", table {}", table.entry)).join("");
        Some(format!(
            "{} {}{}: from {}{tables}, origin {origin}, strides {}",
            variable.element.name(),
            variable.name,
            variable.sizes.iter().map(size).join(""),
            labels.values(&root.buffers),
            strides.iter().join(", "),
        ))
    });
    let affine = inventory.accesses.iter().zip(cells).map(|(access, first)| {
        let verb = if access.is_write { "writes" } else { "reads" };
        format!("{} {verb} {}", labels.value(access.instruction), cell(&arrays.variables, first))
    });
    let scattered = inventory.scattered.iter();
    let scattered =
        scattered.map(|access| format!("{} is scattered", labels.value(access.instruction)));
    declarations.chain(affine).chain(scattered).collect()
}

pub(super) fn statements(labels: &Labels, translated: &Translated) -> Lines {
    let Memory { modeller, arrays, .. } = &translated.memory;
    let mut lines = Vec::new();
    for (number, statement) in translated.statements.iter().enumerate() {
        let cells = statement.references().map(|own| cell(&arrays.variables, own)).collect_vec();
        let domain = statement.point.domain.gist_params(&modeller.assumptions.modest);
        let targets = cells[statement.reads.len()..].join(", ");
        lines.push(format!("S{number} writes {targets} where {}", Cond::from_set(&domain)?));
        let terms = statement.body.terms.iter().enumerate();
        lines.extend(
            terms.map(|(place, own)| format!("  t{place} = {}", term(labels, &cells, own))),
        );
    }
    Ok(lines)
}

fn term(labels: &Labels, cells: &[String], own: &Term) -> String {
    let name = match own {
        Term::If { guard, term: inner } => {
            return format!("if t{guard}: {}", term(labels, cells, inner));
        }
        Term::Read(access) => cells[*access].clone(),
        Term::Write { access, .. } => format!("write to {}:", cells[*access]),
        Term::Outside(value) => labels.value(*value),
        Term::Counter { base: Some(base), value, .. } => {
            format!("{} + {value}", labels.value(*base))
        }
        Term::Counter { value, .. } => value.to_string(),
        Term::Bytes { byte, .. } => format!("bytes of {}", labels.value(*byte)),
        Term::Load { instruction, .. }
        | Term::Store { instruction, .. }
        | Term::Operation { instruction, .. } => operation_name(*instruction),
        Term::Part { call, .. } => format!("part of {}", operation_name(*call)),
        Term::Reinterpret { start, ty, .. } => format!("{} at byte {start} of", ty.name()),
        Term::Select(_) => "select".into(),
        Term::Equal(_) => "equal".into(),
        Term::Resize(_, ty) => format!("as {}", ty.name()),
        Term::Enter(_) => "loop from".into(),
        Term::Carried(position) => format!("variable {position}"),
        Term::Repeat { .. } => "repeat".into(),
        Term::Result(position) => format!("result {position}"),
    };
    name + &own.operands().iter().map(|operand| format!(" t{operand}")).join("")
}

/// Stage by stage, as the new code runs them.
pub(super) fn guards(labels: &Labels, guarded: &Guarded) -> Vec<String> {
    let modeller = &guarded.translated.memory.modeller;
    let reads = modeller.early_reads.iter().map(|read| (read.made_at(), early_read(labels, read)));
    let conditions = modeller.assumptions.checks.iter();
    let conditions =
        conditions.map(|check| (Stage::Conditions, format!("fails if {}", check.failure)));
    let probes =
        modeller.probes.iter().map(|probe| (Stage::Probes, format!("fails if {}", probe.failure)));
    let rows = guarded
        .row_check
        .iter()
        .map(|check| (Stage::RowCheck, format!("fails if {}", check.failure)));
    let all = reads.chain(conditions).chain(probes).chain(rows).sorted_by_key(|(stage, _)| *stage);
    all.map(|(stage, line)| format!("{stage:?}: {line}")).collect()
}
