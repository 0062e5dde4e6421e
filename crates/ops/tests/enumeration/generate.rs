//! Random originals.

use fastrand::Rng;

use crate::program::Term::{Dim, N, Number};
use crate::program::{Access, Array, CONTEXT, Condition, Leaf, Program, Statement, Term, Tree};

/// The ranks of an original's arrays.
pub const RANKS: [usize; 5] = [2, 2, 1, 1, 0];

pub trait Chance {
    fn percent(&mut self, chance: u8) -> bool;
}

impl Chance for Rng {
    fn percent(&mut self, chance: u8) -> bool {
        self.u8(..100) < chance
    }
}

pub fn original(rng: &mut Rng) -> Program {
    let array =
        |rank| Array { sizes: vec![N + 1; rank], is_live: rng.percent(60), is_float: false };
    let (arrays, mut statements) = (RANKS.map(array).to_vec(), Vec::new());
    let tree = body(rng, 0, &Vec::new(), &mut statements);
    if rng.percent(20) {
        statements.iter_mut().for_each(|statement| accumulate(rng, statement));
    }
    let context = vec![N - *CONTEXT.start(), Number(*CONTEXT.end()) - N];
    Program { arrays, statements, tree, is_flat: rng.bool(), context, when: Vec::new() }
}

/// Makes the statement one of several updates of the same few cells.
fn accumulate(rng: &mut Rng, statement: &mut Statement) {
    let (array, subscripts) =
        if statement.dimensions > 1 && rng.bool() { (2, vec![Dim(0)]) } else { (4, vec![]) };
    let read = Access {
        is_write: false,
        must: true,
        array,
        subscripts,
        is_spread: false,
        only_if: Vec::new(),
    };
    if rng.percent(85) {
        statement.accesses = vec![
            read.clone(),
            access(rng, statement.dimensions),
            Access { is_write: true, ..read },
        ];
        statement.reduction = Some(0);
    }
}

fn body(rng: &mut Rng, depth: usize, domain: &Condition, statements: &mut Vec<Statement>) -> Tree {
    let mut children = Vec::new();
    while children.is_empty() || statements.len() < 3 && rng.percent(30) {
        if rng.percent([90, 65, 10, 0][depth]) {
            let domain = [domain.clone(), bounds(rng, depth)].concat();
            children.push(Tree::Loop(None, body(rng, depth + 1, &domain, statements).into()));
        } else {
            let times = (0..depth).map(Dim).collect();
            children.push(Tree::Leaf(Leaf { statement: statements.len(), filter: vec![], times }));
            statements.push(statement(rng, depth, domain.clone()));
        }
    }
    if children.len() == 1 { children.remove(0) } else { Tree::sequence(children) }
}

fn bounds(rng: &mut Rng, depth: usize) -> Condition {
    let (mut first, mut last) = (Number(0), N - 1);
    match rng.u8(..12) {
        0 => first = Number(1),
        1 => last = Number(2),
        2 if depth > 0 => last = Dim(depth - 1),
        3 if depth > 0 => first = Dim(depth - 1),
        4 => {
            return vec![
                Dim(depth),
                N - Dim(depth),
                Number(0) - Term::Remainder(Dim(depth).into(), 2),
            ];
        }
        _ => {}
    }
    vec![Dim(depth) - first, last - Dim(depth)]
}

fn statement(rng: &mut Rng, dimensions: usize, domain: Condition) -> Statement {
    let mut write = Access { is_write: true, ..access(rng, dimensions) };
    let mut accesses: Vec<_> = (0..rng.u8(..3)).map(|_| access(rng, dimensions)).collect();
    let reduction = rng.percent(30).then(|| u8::from(rng.percent(15)));
    if reduction.is_some() || rng.percent(15) {
        write.is_spread = false;
        accesses.insert(0, Access { is_write: false, ..write.clone() });
    }
    accesses.push(write);
    if reduction.is_none() && rng.percent(15) {
        accesses.push(Access { is_write: rng.bool(), ..access(rng, dimensions) });
    }
    Statement { dimensions, domain, accesses, is_copy: false, part_of: None, reduction }
}

fn access(rng: &mut Rng, dimensions: usize) -> Access {
    let array = rng.usize(..RANKS.len());
    let first = rng.usize(..dimensions.max(1));
    let subscript = |position: usize| match rng.u8(..16) {
        0 => Number(0),
        _ if dimensions == 0 => Number(1),
        1 => Dim(first) + 1,
        2 => Dim(first) - 1,
        3 => Dim(0) + Dim(dimensions - 1),
        _ => Dim((first + position) % dimensions),
    };
    let subscripts: Vec<_> = (0..RANKS[array]).map(subscript).collect();
    let is_spread = !subscripts.is_empty() && rng.percent(3);
    let must = !is_spread && rng.percent(88);
    Access { is_write: false, must, array, subscripts, is_spread, only_if: Vec::new() }
}
