//! Drops the statements that change nothing, and joins those that LLVM has split.

use jscop_expr::Expr;
use jscop_isl::{Result, Set};

use crate::Term;
use crate::draft::{Draft, Reach, Reference};

/// `drafts` are in order. This only holds if different arrays do not overlap.
pub(crate) fn tidy(drafts: Vec<Draft>, context: &Set) -> Result<Vec<Draft>> {
    let mut kept: Vec<Draft> = Vec::new();
    for mut draft in drafts {
        if restores_its_cell(&draft)? || draft.site.domain.intersect_params(context).is_empty()? {
            continue;
        }
        while let Some(earlier) = kept.last().filter(|earlier| are_neighbours(earlier, &draft)) {
            if let Some(whole) = joined(earlier, &draft)? {
                draft = whole;
            } else if !overwrites(&draft, earlier)? {
                break;
            }
            kept.pop();
        }
        kept.push(draft);
    }
    Ok(kept)
}

fn is_same_cell(a: &Reference, b: &Reference, draft: &Draft) -> Result<bool> {
    if a == b || a.array != b.array || a.reach != b.reach {
        return Ok(a == b);
    }
    let differs = |(a, b): (&Expr, &Expr)| (a - b).as_constant().is_some_and(|gap| gap != 0);
    let cells = |cell: &Reference| cell.cells(&draft.site).intersect_domain(&draft.site.domain);
    Ok(!a.subscripts.iter().zip(&b.subscripts).any(differs) && cells(a).is_equal(&cells(b))?)
}

fn restores_its_cell(draft: &Draft) -> Result<bool> {
    let [Term::Read(position)] = draft.body.terms[..] else { return Ok(false) };
    is_same_cell(&draft.reads[position], &draft.write, draft)
}

fn are_neighbours(a: &Draft, b: &Draft) -> bool {
    let is_simple = |draft: &Draft| draft.side_writes.is_empty() && draft.write.reach == Reach::One;
    a.site.loops == b.site.loops && a.write.array == b.write.array && is_simple(a) && is_simple(b)
}

fn reads_its_array(draft: &Draft) -> bool {
    draft.reads.iter().any(|cell| cell.array == draft.write.array)
}

/// One statement for two that do the same, in different iterations or to no further effect.
fn joined(a: &Draft, b: &Draft) -> Result<Option<Draft>> {
    let is_plain = |draft: &Draft| draft.references().all(|cell| cell.reach == Reach::One);
    if a.body.terms != b.body.terms
        || a.reads.len() != b.reads.len()
        || !(is_plain(a) && is_plain(b))
        || (reads_its_array(a) && !a.site.domain.is_disjoint(&b.site.domain)?)
    {
        return Ok(None);
    }
    let domain = a.site.domain.union(&b.site.domain).coalesce();
    'choices: for (general, special) in [(a, b), (b, a)] {
        for (own, other) in general.references().zip(special.references()) {
            if !is_same_cell(own, other, special)? {
                continue 'choices;
            }
        }
        let mut whole = general.clone();
        whole.site.domain = domain.clone();
        return Ok((domain.disjuncts()? == 1).then_some(whole));
    }
    Ok(None)
}

fn overwrites(later: &Draft, earlier: &Draft) -> Result<bool> {
    let calls = |term: &Term| matches!(term.bare(), Term::Operation { instruction, .. } if !instruction.is_speculatable());
    Ok(!reads_its_array(later)
        && !earlier.body.terms.iter().any(calls)
        && is_same_cell(&later.write, &earlier.write, earlier)?
        && earlier.site.domain.is_subset(&later.site.domain)?)
}
