//! Random candidates: transformations as a scheduler would try them, and slips as it would make.

use fastrand::Rng;

use crate::generate::{Chance, RANKS};
use crate::program::Term::{Dim, N, Number, Quotient, Remainder};
use crate::program::{Access, Array, Leaf, Mark, Program, Statement, Tree};

pub fn candidate(rng: &mut Rng, original: &Program) -> Program {
    let mut program = original.clone();
    for _ in 0..rng.u8(..4) {
        let (node, depth) = pick(rng, &mut program.tree);
        reorder(rng, node, depth);
    }
    let is_reduction = |statement: &Statement| statement.reduction.is_some();
    if program.statements.iter().all(is_reduction) && rng.bool() {
        program.tree.edit_leaves(&mut |leaf| {
            leaf.times.iter_mut().for_each(|time| *time = Number(0) - time.clone())
        });
    }
    let storage = rng.u8(..10);
    match storage {
        0..=2 => pack(rng, &mut program),
        3 => expand(rng, &mut program),
        4 => privatize(rng, &mut program),
        _ => {}
    }
    if storage <= 4 && rng.percent(15) {
        pack(rng, &mut program);
    }
    // Now also around and within the copies.
    for _ in 0..rng.u8(..3) {
        let mut tree = program.tree.clone();
        let (node, depth) = pick(rng, &mut tree);
        if rng.percent(75) {
            mark(rng, node)
        } else {
            reorder(rng, node, depth)
        }
        if is_well_formed(&tree) {
            program.tree = tree;
        }
    }
    if rng.percent(15) {
        slip(rng, &mut program);
    }
    if rng.percent(12) {
        program.when = vec![if rng.bool() { Number(rng.i64(1..3)) - N } else { N - 2 }];
    }
    let is_plain =
        |(node, _): &(&Tree, usize)| !matches!(node, Tree::Loop(Some(_), _) | Tree::Private(..));
    program.is_flat =
        program.tree.paths().iter().all(|(above, _)| above.iter().all(is_plain)) && rng.bool();
    program
}

/// A node, with the number of loops around it.
fn pick<'a>(rng: &mut Rng, mut node: &'a mut Tree) -> (&'a mut Tree, usize) {
    let mut depth = 0;
    while !node.children().is_empty() && rng.percent(45) {
        depth += usize::from(matches!(node, Tree::Loop(..)));
        let index = rng.usize(..node.children().len());
        node = &mut node.children_mut()[index];
    }
    (node, depth)
}

/// The format has no vector loop within another, and no private storage within lanes or copies.
fn is_well_formed(tree: &Tree) -> bool {
    tree.paths().iter().all(|(above, _)| {
        let (mut in_vector, mut in_jam) = (false, false);
        above.iter().all(|(node, _)| match node {
            Tree::Loop(Some(Mark::Vector(_)), _) => !std::mem::replace(&mut in_vector, true),
            Tree::Loop(Some(Mark::Jam(_)), _) => {
                in_jam = true;
                true
            }
            Tree::Private(..) => !in_vector && !in_jam,
            _ => true,
        })
    })
}

fn mark(rng: &mut Rng, node: &mut Tree) {
    let count = rng.i64(2..4);
    let marks = [
        Mark::Parallel,
        Mark::Parallel,
        Mark::Vector(count),
        Mark::Vector(2),
        Mark::Jam(count),
        Mark::Jam(2),
        Mark::Unroll(count),
    ];
    match node {
        Tree::Loop(mark, _) => *mark = rng.choice(marks),
        Tree::Branch { is_ordered, .. } if rng.percent(40) => *is_ordered = false,
        _ => node.children_mut().iter_mut().take(1).for_each(|child| mark(rng, child)),
    }
}

fn reorder(rng: &mut Rng, node: &mut Tree, depth: usize) {
    let choice = rng.u8(..10);
    match node {
        Tree::Loop(mark, body) => match (choice, &mut **body) {
            (0..=3, Tree::Loop(..)) => {
                let size = rng.i64(2..4);
                node.edit_leaves(&mut |leaf| leaf.times.swap(depth, depth + 1));
                if choice < 2 {
                    strip_mine(node, depth, depth, size);
                    strip_mine(node, depth + 2, depth, 2);
                }
            }
            (0..=3, Tree::Branch { is_ordered, children }) => {
                let looped = |child: &Tree| Tree::Loop(*mark, child.clone().into());
                *node = Tree::Branch {
                    is_ordered: *is_ordered,
                    children: children.iter().map(looped).collect(),
                };
            }
            (4, _) => strip_mine(node, depth, depth, rng.i64(2..4)),
            (5, _) => split(rng, node, depth),
            _ => retime(rng, node, depth),
        },
        Tree::Branch { children, .. }
            if choice < 6 && children.iter().all(|child| matches!(child, Tree::Loop(..))) =>
        {
            let bodies = children.iter().map(|child| child.children()[0].clone());
            *node = Tree::Loop(None, Tree::sequence(bodies.collect()).into());
        }
        Tree::Branch { children, .. } => rng.shuffle(children),
        _ => {}
    }
}

/// Puts a loop over the tiles of the loop at depth `of` around `node`.
fn strip_mine(node: &mut Tree, of: usize, depth: usize, size: i64) {
    node.edit_leaves(&mut |leaf| {
        leaf.times.insert(depth, Quotient(leaf.times[of].clone().into(), size))
    });
    *node = Tree::Loop(None, node.clone().into());
}

fn retime(rng: &mut Rng, node: &mut Tree, depth: usize) {
    let (choice, chosen) = (rng.u8(..7), rng.choice(node.leaves()).unwrap().statement);
    node.edit_leaves(&mut |leaf| {
        let time = leaf.times[depth].clone();
        leaf.times[depth] = match choice {
            0 | 1 => Number(0) - time,
            2 if depth > 0 => time + leaf.times[depth - 1].clone(),
            2 | 3 => leaf.times.get(depth + 1).map_or(time.clone(), |inner| time + inner.clone()),
            4 => Quotient(time.into(), 2),
            5 if leaf.statement == chosen => time + 1,
            6 if leaf.statement == chosen => time - N,
            _ => time,
        };
    });
}

/// Runs the loop's iterations in two parts.
fn split(rng: &mut Rng, node: &mut Tree, depth: usize) {
    let by_parity = rng.percent(30);
    let parts = [true, false].map(|is_first| {
        let mut part = node.clone();
        part.edit_leaves(&mut |leaf| {
            let time = leaf.times[depth].clone();
            let is_late = if by_parity { Remainder(time.into(), 2) - 1 } else { time - 2 };
            leaf.filter.push(if is_first { Number(-1) - is_late } else { is_late });
        });
        part
    });
    *node = Tree::sequence(parts.into());
}

fn some_array(rng: &mut Rng, program: &Program) -> usize {
    let statement = rng.choice(&program.statements).unwrap();
    rng.choice(&statement.accesses).unwrap().array
}

fn new_array(rng: &mut Rng, program: &mut Program, rank: usize) -> usize {
    let size = if rng.percent(92) { Number(12) } else { N + 1 };
    program.arrays.push(Array {
        sizes: vec![size; rank],
        is_live: false,
        is_float: rng.percent(2),
    });
    program.arrays.len() - 1
}

/// Gives an array another dimension, or just another name.
fn expand(rng: &mut Rng, program: &mut Program) {
    let array = some_array(rng, program);
    let expanded = new_array(rng, program, program.arrays[array].sizes.len() + 1);
    let row = rng.choice([Dim(0), Dim(0), Remainder(Dim(0).into(), 2), Number(0)]).unwrap();
    for statement in &mut program.statements {
        for access in statement.accesses.iter_mut().filter(|access| access.array == array) {
            access.array = expanded;
            access.subscripts.iter_mut().for_each(|subscript| *subscript = subscript.clone() + 1);
            access.subscripts.push(if statement.dimensions > 0 { row.clone() } else { Number(0) });
        }
    }
}

fn privatize(rng: &mut Rng, program: &mut Program) {
    let array = some_array(rng, program);
    let (node, _) = pick(rng, &mut program.tree);
    *node = Tree::Private(array, node.clone().into());
}

/// Moves the accesses that a subtree makes to an array into a buffer, with a copy in for each
/// access and a copy out for each write, but for some that are forgotten.
fn pack(rng: &mut Rng, program: &mut Program) {
    let mut tree = program.tree.clone();
    let (node, depth) = pick(rng, &mut tree);
    let leaves: Vec<Leaf> = node.leaves().into_iter().cloned().collect();
    let chosen = &program.statements[rng.choice(&leaves).unwrap().statement];
    let array = rng.choice(&chosen.accesses).unwrap().array;
    let (moves_writes, transposes, has_rows) = (rng.percent(60), rng.bool(), rng.percent(20));
    let buffer = new_array(rng, program, program.arrays[array].sizes.len() + usize::from(has_rows));
    let before = program.statements.clone();
    let (mut copies_in, mut copies_out) = (Vec::new(), Vec::new());
    for leaf in &leaves {
        let statement = &before[leaf.statement];
        for (position, access) in statement.accesses.iter().enumerate() {
            if access.array != array || access.is_write && !moves_writes {
                continue;
            }
            let mut moved = Access { array: buffer, ..access.clone() };
            moved.subscripts.iter_mut().for_each(|subscript| *subscript = subscript.clone() + 1);
            if has_rows {
                moved.subscripts.push(if statement.dimensions > 0 { Dim(0) } else { Number(0) });
            }
            if transposes {
                moved.subscripts.reverse();
            }
            program.statements[leaf.statement].accesses[position] = moved.clone();
            if (!access.is_write || !access.must) && rng.percent(95) {
                copies_in.push(copy(rng, program, leaf, depth, [access, &moved]));
            }
            if access.is_write && rng.percent(90) {
                copies_out.push(copy(rng, program, leaf, depth, [&moved, access]));
            }
        }
    }
    let mut parts = [copies_in, vec![node.clone()], copies_out];
    if rng.percent(10) {
        parts.swap(0, 1);
    }
    *node = Tree::sequence(parts.concat());
    if rng.bool() {
        *node = Tree::Private(buffer, node.clone().into());
    }
    program.tree = tree;
}

/// A copy with an instance for each of the leaf's, in loops of its own from `depth` on.
fn copy(
    rng: &mut Rng,
    program: &mut Program,
    leaf: &Leaf,
    depth: usize,
    ends: [&Access; 2],
) -> Tree {
    let Statement { dimensions, domain, .. } = program.statements[leaf.statement].clone();
    let mut domain = [domain, leaf.filter.clone()].concat();
    if dimensions > 0 && rng.percent(4) {
        domain[1] = N - Dim(0);
    }
    let accesses = [false, true].map(|is_write| Access {
        is_write,
        must: true,
        ..ends[usize::from(is_write)].clone()
    });
    let statement = program.statements.len();
    program.statements.push(Statement {
        dimensions,
        domain,
        accesses: accesses.into(),
        is_copy: true,
        part_of: None,
        reduction: None,
    });
    let times = leaf.times[..depth].iter().cloned().chain((0..dimensions).map(Dim)).collect();
    let leaf = Tree::Leaf(Leaf { statement, filter: Vec::new(), times });
    (0..dimensions).fold(leaf, |body, _| Tree::Loop(None, body.into()))
}

/// Comes last, since filters that overlap must keep equal times.
fn slip(rng: &mut Rng, program: &mut Program) {
    let index = rng.usize(..program.statements.len());
    let statement = &mut program.statements[index];
    let limit = if statement.dimensions > 0 { Dim(0) } else { N };
    let sometimes = Number(rng.i64(1..5)) - limit;
    let position = rng.usize(..statement.accesses.len());
    let access = &mut statement.accesses[position];
    match rng.u8(..8) {
        0 => program.context.push(Number(rng.i64(3..6)) - N),
        1 => statement.domain.push(sometimes),
        2 => access.only_if.push(sometimes),
        3 | 4 => access.subscripts.iter_mut().take(1).for_each(|first| *first = first.clone() - 1),
        5 if access.array < RANKS.len() - 1 => access.array ^= 1,
        _ => {
            let (node, _) = pick(rng, &mut program.tree);
            let mut part = node.clone();
            let (is_repeated, least) = (rng.bool(), rng.i64(1..6));
            part.edit_leaves(&mut |leaf| {
                leaf.filter.push(if is_repeated { N - least } else { Number(least) - N })
            });
            *node = Tree::sequence(
                [part].into_iter().chain(is_repeated.then(|| node.clone())).collect(),
            );
        }
    }
}
