//! Writes the finished statements as a JSCoP.

use itertools::Itertools;
use jscop_expr::Var;
use jscop_model::{Array, write_order};
use jscop_schema::{FORMAT_VERSION, Jscop, Parameter, to_json};
use xxhash_rust::xxh3::xxh3_128;

use crate::domains::modeller::Modeller;
use crate::export::{operations, reductions};
use crate::ir::target;
use crate::types::body::Term;
use crate::types::cells::Variable;
use crate::types::refusal::Result;
use crate::types::statement::{Statement, to_model};

pub(crate) fn to_jscop(
    modeller: &mut Modeller,
    statements: &mut [Statement],
    variables: &[Variable],
) -> Result<Jscop> {
    let (mut modelled, order) = to_model(statements, variables);
    let Modeller { assumptions, evaluator, region, .. } = modeller;
    for (model, statement) in modelled.iter_mut().zip(statements.iter_mut()) {
        model.domain =
            model.domain.gist_params(&assumptions.modest).coalesce().drop_unused_params();
        model.operations = operations::all(&statement.body);
        model.reduction = reductions::find(statement);
        statement.body.is_reduction = model.reduction.is_some();
        for access in &model.accesses {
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
    let is_used = |array: &usize| {
        statements.iter().flat_map(Statement::references).any(|cell| cell.array == *array)
    };
    let used = (0..arrays.len()).filter(is_used).collect_vec();
    let mut jscop = Jscop {
        context: assumptions.context.coalesce().text()?,
        arrays: Some(Vec::new()),
        statements: modelled
            .iter()
            .map(|statement| statement.to_wire())
            .collect::<Result<_, _>>()?,
        version: Some(FORMAT_VERSION),
        ..Jscop::default()
    };
    write_order(&mut jscop, &modelled, &arrays, &order)?;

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
    let code =
        statements.iter().flat_map(|statement| &statement.body.terms).map(signature).join("\n");
    jscop.fingerprint =
        Some(format!("{:032x}", xxh3_128((to_json(&anonymous) + &code).as_bytes())));

    for (position, (written, own)) in jscop.statements.iter_mut().zip(&*statements).enumerate() {
        let beside = statements[..position].iter().filter(|any| any.point.loops == own.point.loops);
        let earlier = beside.flat_map(|any| &any.body.terms).filter_map(Term::operation).collect();
        written.guarded = operations::guarded(&own.body);
        written.repeated = operations::repeated(&own.body, &earlier);
    }

    let parameter = |name: String| Parameter {
        source: evaluator.parameters.describe(&Var::Param(name.as_str().into())),
        name,
    };
    jscop.parameters =
        assumptions.context.space().parameter_names()?.into_iter().map(parameter).collect();
    jscop.assumptions = assumptions.listed.clone();
    jscop.target = Some(target::of(region.graph.function));
    let places =
        region.blocks.iter().filter_map(|block| block.terminator().location()).collect_vec();
    jscop.location = places.first().map(|first| {
        let in_file =
            places.iter().filter(|place| place.file == first.file).map(|place| place.line);
        let lines = in_file.chain(
            modelled
                .iter()
                .filter(|statement| statement.file.as_ref() == Some(&first.file))
                .filter_map(|statement| statement.line),
        );
        let (from, to) = lines.minmax().into_option().unwrap_or_default();
        format!("{}:{from}-{to}", first.file)
    });
    Ok(jscop)
}

fn signature(term: &Term) -> String {
    match term {
        Term::Read(position) => position.to_string(),
        Term::Outside(value) if value.is_constant() && !value.ty().is_pointer() => value.to_text(),
        Term::Outside(value) => value.ty().name(),
        Term::Counter { value, .. } => value.to_string(),
        Term::Bytes { .. } => "bytes".into(),
        Term::Select(operands) => format!("select {operands:?}"),
        Term::If { guard, term } => format!("if {guard} {}", signature(term)),
        Term::Load { .. } | Term::Store { .. } => format!("scattered {:?}", term.operands()),
        Term::Reinterpret { pieces, start, ty } => format!("{pieces:?} {start} {}", ty.name()),
        Term::Part { call, operands, .. } => format!("part of {:?} {operands:?}", call.callee()),
        Term::Resize(operand, ty) => format!("resize {operand} {}", ty.name()),
        Term::Write { .. }
        | Term::Equal(_)
        | Term::Enter(_)
        | Term::Carried(_)
        | Term::Repeat { .. }
        | Term::Result(_) => format!("{term:?}"),
        Term::Operation { instruction, operands } => {
            format!(
                "{} {operands:?}",
                instruction.callee().unwrap_or_else(|| instruction.opcode_name())
            )
        }
    }
}
