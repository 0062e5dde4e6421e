//! Statements that a candidate cuts into parts.
//!
//! The oracle compares such a candidate with an original that is cut by construction, while the
//! checker gets the whole one.

use fastrand::Rng;

use crate::program::Term::{Dim, N, Number, Remainder};
use crate::program::{Leaf, Program, Statement, Tree};
use crate::run::Instance;

/// Gives some of a statement's instances to a new one, which runs in the same place.
pub fn cut(rng: &mut Rng, program: &mut Program) {
    let (cut, part) = (rng.usize(..program.statements.len()), program.statements.len());
    let statement = &mut program.statements[cut];
    let last = statement.dimensions.checked_sub(1).map_or(N, Dim);
    let is_taken = match rng.u8(..4) {
        0 => Remainder(last.into(), 2) - 1,
        1 if statement.dimensions > 1 => last - Dim(0),
        2 => last - N + 1,
        _ => last - rng.i64(1..3),
    };
    let mut new = Statement { part_of: statement.part_of.or(Some(cut)), ..statement.clone() };
    statement.domain.push(Number(-1) - is_taken.clone());
    new.domain.push(is_taken);
    program.statements.push(new);
    seat(&mut program.tree, cut, part);
}

fn seat(node: &mut Tree, cut: usize, part: usize) {
    match node {
        Tree::Leaf(leaf) if leaf.statement == cut => {
            let beside = Tree::Leaf(Leaf { statement: part, ..leaf.clone() });
            *node = Tree::sequence(vec![node.clone(), beside]);
        }
        _ => node.children_mut().iter_mut().for_each(|child| seat(child, cut, part)),
    }
}

/// Makes the last part take one more or one fewer instance at one of its bounds.
pub fn miscut(rng: &mut Rng, cut: &Program, program: &mut Program) {
    // Two slips could make another cut that is right.
    let has_slipped =
        cut.statements.iter().zip(&program.statements).any(|(a, b)| a.domain != b.domain);
    if let Some(part) =
        program.statements.iter_mut().rfind(|own| own.part_of.is_some() && !has_slipped)
    {
        let bound = if rng.bool() { 0 } else { part.domain.len() - 1 };
        part.domain[bound] = part.domain[bound].clone() + if rng.bool() { 1 } else { -1 };
    }
}

/// Whether the statement has parts, and the instance is in several of them or in none.
pub fn is_miscut(program: &Program, n: i64, (whole, point): &Instance) -> bool {
    let parts = program.statements.iter().filter(|own| own.part_of == Some(*whole));
    let holders = parts.clone().chain([&program.statements[*whole]]);
    parts.count() > 0 && holders.filter(|own| own.instances(n).contains(point)).count() != 1
}
