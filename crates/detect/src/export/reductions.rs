//! Recognises `cell = cell op x op y ...`, where LLVM may regroup `op`.

use jscop_llvm::{Flag, Opcode};
use jscop_schema::Reduction;

use crate::ir::instructions::operation_name;
use crate::types::body::Term;
use crate::types::cells::Reach;
use crate::types::statement::Statement;

const ASSOCIATIVE: [&str; 9] = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];

pub(crate) fn find(statement: &Statement) -> Option<Reduction> {
    let terms = &statement.body.terms;
    if statement.write.reach != Reach::One || terms.iter().any(Term::writes) {
        return None;
    }
    let read = statement.reads.iter().position(|cell| *cell == statement.write)?;
    let mut so_far = terms.iter().position(|term| *term == Term::Read(read))?;
    let mut operator = None;
    while so_far + 1 < terms.len() {
        let uses = terms.iter().enumerate().flat_map(|(user, term)| {
            term.operands().into_iter().filter(|operand| *operand == so_far).map(move |_| user)
        });
        let [user] = uses.collect::<Vec<_>>()[..] else { return None };
        let step = operator_of(&terms[user], so_far)?;
        if *operator.get_or_insert_with(|| step.clone()) != step {
            return None;
        }
        so_far = user;
    }
    Some(Reduction { operator: operator?, read, write: statement.reads.len() })
}

/// The operator with which the term adds something to `so_far`.
fn operator_of(term: &Term, so_far: usize) -> Option<String> {
    let Term::Operation { instruction, operands } = term else { return None };
    let (name, is_reassociable) =
        (operation_name(*instruction), instruction.has(Flag::Reassociable));
    match instruction.opcode()? {
        Opcode::Sub => (operands[0] == so_far).then(|| "add".into()),
        Opcode::FSub => (operands[0] == so_far && is_reassociable).then(|| "fadd".into()),
        Opcode::FAdd | Opcode::FMul => is_reassociable.then_some(name),
        _ if name == "fmuladd" => (operands[2] == so_far && is_reassociable).then(|| "fadd".into()),
        _ if name == "minnum" || name == "maxnum" => is_reassociable.then_some(name),
        _ => ASSOCIATIVE.contains(&name.as_str()).then_some(name),
    }
}
