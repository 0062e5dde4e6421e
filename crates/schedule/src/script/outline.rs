//! A proposal's loops under the names that a script has for them.

use jscop_expr::{Names, Var};
use jscop_isl::{Dim, Result};
use jscop_model::{Proposal, Tree};
use jscop_schema::{NodeKind, TreeNode};

use crate::tree::{Loop, counter};

pub fn outline(proposal: &Proposal) -> Result<Vec<TreeNode>> {
    nodes(proposal, &proposal.order, &mut 0, 0)
}

/// `next` is the position of the tree's first leaf, and moves past its last.
fn nodes(
    proposal: &Proposal,
    tree: &Tree,
    next: &mut usize,
    depth: usize,
) -> Result<Vec<TreeNode>> {
    let (first, leaves) = (*next, tree.leaves());
    if leaves.is_empty() {
        return Ok(Vec::new());
    }
    let (mut body, inside) = (Vec::new(), depth + usize::from(matches!(tree, Tree::Loop { .. })));
    for child in tree.children() {
        body.extend(nodes(proposal, child, next, inside)?);
    }
    let node = |kind, name, body| TreeNode { kind, name, counter: None, mark: None, body };
    Ok(match tree {
        Tree::Sequence(_) | Tree::Unordered(_) => body,
        Tree::Leaf(leaf) => {
            *next += 1;
            vec![node(NodeKind::Statement, proposal.statements[leaf.statement].name.clone(), body)]
        }
        Tree::Private { arrays, .. } => arrays.iter().rev().fold(body, |body, array| {
            vec![node(NodeKind::Private, proposal.arrays[*array].name.clone(), body)]
        }),
        Tree::Loop { mark, .. } => {
            let named = leaves.iter().position(|leaf| !proposal.statements[leaf.statement].is_copy);
            let (named, leaf) = (named.unwrap_or(0), leaves[named.unwrap_or(0)]);
            let own = Loop::around(&proposal.order, first + named, depth).expect("it is this loop");
            let space = proposal.statements[leaf.statement].domain.space();
            let name = |variable: &Var| match variable {
                Var::Dim(position) => {
                    space.dim_name(Dim::Out, *position).unwrap_or_else(|| format!("i{position}"))
                }
                _ => variable.to_string(),
            };
            vec![TreeNode {
                counter: Some(Names(&name).expr(&counter(leaf, depth)?)),
                mark: mark.map(|mark| mark.to_string()),
                ..node(NodeKind::Loop, own.name(proposal), body)
            }]
        }
    })
}
