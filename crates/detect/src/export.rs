//! Writes the finished statements as a JSCoP.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::Var;
use jscop_llvm::{Flag, Opcode, Value};
use jscop_model::{Array, write_order};
use jscop_schema::{FORMAT_VERSION, Jscop, Parameter, Reduction, to_json};
use xxhash_rust::xxh3::xxh3_128;

use crate::domains::Modeller;
use crate::draft::{self, Draft, Variable};
use crate::{Body, Result, Term, target};

const ASSOCIATIVE: [&str; 9] = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];

pub(crate) fn to_jscop(
    modeller: &mut Modeller,
    drafts: &mut [Draft],
    variables: &[Variable],
) -> Result<Jscop> {
    let (mut statements, order) = draft::to_model(drafts, variables);
    let Modeller { assumptions, evaluator, chain, .. } = modeller;
    for (statement, draft) in statements.iter_mut().zip(drafts.iter_mut()) {
        statement.domain =
            statement.domain.gist_params(&assumptions.modest).coalesce().drop_unused_params();
        statement.operations = operations(&draft.body);
        statement.reduction = reduction(draft);
        draft.body.is_reduction = statement.reduction.is_some();
        for access in &statement.accesses {
            assumptions.admit(&access.relation.wrap(), &evaluator.parameters)?;
        }
    }
    let as_array = |variable: &Variable| Array {
        name: variable.name.clone(),
        element: Some(variable.element.name()),
        sizes: variable.sizes.clone(),
        live: variable.live,
        variable: None,
    };
    let arrays = variables.iter().map(as_array).collect_vec();
    let is_used =
        |array: &usize| drafts.iter().flat_map(Draft::references).any(|cell| cell.array == *array);
    let used = (0..arrays.len()).filter(is_used).collect_vec();
    let mut jscop = Jscop {
        context: assumptions.context.coalesce().text()?,
        arrays: Some(Vec::new()),
        statements: statements
            .iter()
            .map(|statement| statement.to_wire())
            .collect::<Result<_, _>>()?,
        version: Some(FORMAT_VERSION),
        ..Jscop::default()
    };
    write_order(&mut jscop, &statements, &arrays, &order)?;

    // Debug information must not change the fingerprint, so names and lines are left out of it.
    let mut anonymous = jscop.clone();
    anonymous
        .statements
        .iter_mut()
        .for_each(|statement| (statement.file, statement.line) = (None, None));
    for array in used {
        arrays[array].declare(&mut anonymous);
        Array { variable: variables[array].source.clone(), ..arrays[array].clone() }
            .declare(&mut jscop);
    }
    let code = drafts.iter().flat_map(|draft| &draft.body.terms).map(signature).join("\n");
    jscop.fingerprint =
        Some(format!("{:032x}", xxh3_128((to_json(&anonymous) + &code).as_bytes())));

    let parameter = |name: String| Parameter {
        source: evaluator.parameters.describe(&Var::Param(name.as_str().into())),
        name,
    };
    jscop.parameters =
        assumptions.context.space().parameter_names()?.into_iter().map(parameter).collect();
    jscop.assumptions = assumptions.listed.clone();
    jscop.target = Some(target::of(chain.graph.function));
    let places =
        chain.blocks.iter().filter_map(|block| block.terminator().location()).collect_vec();
    jscop.location = places.first().map(|first| {
        let in_file =
            places.iter().filter(|place| place.file == first.file).map(|place| place.line);
        let lines = in_file.chain(
            statements
                .iter()
                .filter(|statement| statement.file.as_ref() == Some(&first.file))
                .filter_map(|statement| statement.line),
        );
        let (from, to) = lines.minmax().into_option().unwrap_or_default();
        format!("{}:{from}-{to}", first.file)
    });
    Ok(jscop)
}

fn operation_name(instruction: Value) -> String {
    let intrinsic =
        instruction.callee().and_then(|name| Some(name.strip_prefix("llvm.")?.to_owned()));
    intrinsic.unwrap_or_else(|| instruction.opcode_name())
}

fn operations(body: &Body) -> BTreeMap<String, u32> {
    let mut counts = BTreeMap::new();
    for term in &body.terms {
        let name = match term {
            Term::Operation { instruction, .. } => operation_name(*instruction),
            Term::Select(_) => "select".into(),
            _ => continue,
        };
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn signature(term: &Term) -> String {
    match term {
        Term::Read(position) => position.to_string(),
        Term::Outside(value) if value.is_constant() && !value.ty().is_pointer() => value.to_text(),
        Term::Outside(value) => value.ty().name(),
        Term::Counter { value, .. } => value.to_string(),
        Term::Bytes { .. } => "bytes".into(),
        Term::Select(operands) => format!("select {operands:?}"),
        Term::Operation { instruction, operands } => {
            format!(
                "{} {operands:?}",
                instruction.callee().unwrap_or_else(|| instruction.opcode_name())
            )
        }
    }
}

/// `cell = cell op x`, where `x` does not use the cell and LLVM may regroup `op`.
fn reduction(draft: &Draft) -> Option<Reduction> {
    let terms = &draft.body.terms;
    let Term::Operation { instruction, operands } = terms.last()? else { return None };
    let read = draft.reads.iter().position(|cell| *cell == draft.write)?;
    let old = terms.iter().position(|term| *term == Term::Read(read))?;
    let uses = terms.iter().flat_map(|term| match term {
        Term::Operation { operands, .. } => operands.as_slice(),
        Term::Select(operands) => operands,
        _ => &[],
    });
    let is_reassociable = instruction.has(Flag::Reassociable);
    let (operator, summands) = match operation_name(*instruction) {
        name if name == "fmuladd" && is_reassociable => ("fadd".into(), &operands[2..]),
        name if is_reassociable
            && matches!(instruction.opcode(), Some(Opcode::FAdd | Opcode::FMul)) =>
        {
            (name, &operands[..])
        }
        name if ASSOCIATIVE.contains(&name.as_str()) => (name, &operands[..]),
        _ => return None,
    };
    let is_alone = uses.filter(|operand| **operand == old).count() == 1
        && draft.reads.iter().filter(|cell| **cell == draft.write).count() == 1;
    (is_alone && summands.contains(&old)).then_some(Reduction {
        operator,
        read,
        write: draft.reads.len(),
    })
}
