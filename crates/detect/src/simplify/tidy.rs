//! Drops the statements that change nothing, and joins those that LLVM has split.

use jscop_expr::Expr;
use jscop_isl::{Result, Set};

use crate::types::body::Term;
use crate::types::cells::{Reach, Reference};
use crate::types::statement::Statement;

/// `statements` are in order. This only holds if different arrays do not overlap.
pub(crate) fn tidy(statements: Vec<Statement>, context: &Set) -> Result<Vec<Statement>> {
    let mut kept: Vec<Statement> = Vec::new();
    for mut statement in statements {
        if restores_its_cell(&statement)?
            || statement.point.domain.intersect_params(context).is_empty()?
        {
            continue;
        }
        while let Some(earlier) = kept.last().filter(|earlier| are_neighbours(earlier, &statement))
        {
            if let Some(whole) = joined(earlier, &statement)? {
                statement = whole;
            } else if !overwrites(&statement, earlier)? {
                break;
            }
            kept.pop();
        }
        kept.push(statement);
    }
    Ok(kept)
}

fn is_same_cell(a: &Reference, b: &Reference, statement: &Statement) -> Result<bool> {
    if a == b || a.array != b.array || a.reach != b.reach {
        return Ok(a == b);
    }
    let differs = |(a, b): (&Expr, &Expr)| (a - b).as_constant().is_some_and(|gap| gap != 0);
    let cells =
        |cell: &Reference| cell.cells(&statement.point).intersect_domain(&statement.point.domain);
    Ok(!a.subscripts.iter().zip(&b.subscripts).any(differs) && cells(a).is_equal(&cells(b))?)
}

fn restores_its_cell(statement: &Statement) -> Result<bool> {
    let [Term::Read(position)] = statement.body.terms[..] else { return Ok(false) };
    is_same_cell(&statement.reads[position], &statement.write, statement)
}

fn are_neighbours(a: &Statement, b: &Statement) -> bool {
    let is_simple = |statement: &Statement| {
        statement.side_writes.is_empty() && statement.write.reach == Reach::One
    };
    a.point.loops == b.point.loops && a.write.array == b.write.array && is_simple(a) && is_simple(b)
}

fn reads_its_array(statement: &Statement) -> bool {
    statement.reads.iter().any(|cell| cell.array == statement.write.array)
}

/// One statement for two that do the same, in different iterations or to no further effect.
fn joined(a: &Statement, b: &Statement) -> Result<Option<Statement>> {
    let is_plain =
        |statement: &Statement| statement.references().all(|cell| cell.reach == Reach::One);
    if a.body.terms != b.body.terms
        || a.reads.len() != b.reads.len()
        || !(is_plain(a) && is_plain(b))
        || (reads_its_array(a) && !a.point.domain.is_disjoint(&b.point.domain)?)
    {
        return Ok(None);
    }
    let domain = a.point.domain.union(&b.point.domain).coalesce();
    'choices: for (general, special) in [(a, b), (b, a)] {
        for (own, other) in general.references().zip(special.references()) {
            if !is_same_cell(own, other, special)? {
                continue 'choices;
            }
        }
        let mut whole = general.clone();
        whole.point.domain = domain.clone();
        return Ok((domain.disjuncts()? == 1).then_some(whole));
    }
    Ok(None)
}

fn overwrites(later: &Statement, earlier: &Statement) -> Result<bool> {
    let calls = |term: &Term| matches!(term.bare(), Term::Operation { instruction, .. } if !instruction.is_speculatable());
    Ok(!reads_its_array(later)
        && !earlier.body.terms.iter().any(calls)
        && is_same_cell(&later.write, &earlier.write, earlier)?
        && earlier.point.domain.is_subset(&later.point.domain)?)
}
