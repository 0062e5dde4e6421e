//! Finding loops in a tree, and the edits that the steps are made of.
//!
//! A leaf is known by its position in the text, which cutting and permuting loops leave alone.

use std::ops::Range;

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::Result;
use jscop_model::{Leaf, Mark, Proposal, Tree};

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub depth: usize,
    /// The leaf that it was named by.
    pub leaf: usize,
    /// All that are inside it.
    pub leaves: Range<usize>,
    pub mark: Option<Mark>,
}

/// The child that holds `leaf`, and the first leaf of that child. `first` is that of `tree`.
fn child_with(tree: &Tree, mut first: usize, leaf: usize) -> Option<(usize, usize)> {
    for (position, child) in tree.children().iter().enumerate() {
        let end = first + child.leaves().len();
        if leaf < end {
            return Some((position, first));
        }
        first = end;
    }
    None
}

impl Loop {
    /// The loops around a leaf, outermost first.
    pub fn chain(order: &Tree, leaf: usize) -> Vec<Self> {
        let (mut chain, mut node, mut first) = (Vec::new(), order, 0);
        while let Some((position, start)) = child_with(node, first, leaf) {
            if let Tree::Loop { mark, .. } = node {
                let leaves = first..first + node.leaves().len();
                chain.push(Self { depth: chain.len(), leaf, leaves, mark: *mark });
            }
            (node, first) = (&node.children()[position], start);
        }
        chain
    }

    pub fn around(order: &Tree, leaf: usize, depth: usize) -> Option<Self> {
        Self::chain(order, leaf).into_iter().nth(depth)
    }

    /// There are several once `split` has cut the statement into pieces.
    pub fn all_around(order: &Tree, statement: usize, depth: usize) -> Vec<Self> {
        let own = order.leaves().into_iter().positions(|leaf| leaf.statement == statement);
        let loops = own.filter_map(|leaf| Self::around(order, leaf, depth));
        loops.dedup_by(|a, b| a.leaves == b.leaves).collect()
    }

    /// The loop that is at `depth` around the same leaf now.
    pub fn at(&self, order: &Tree, depth: usize) -> Self {
        Self::around(order, self.leaf, depth).expect("the leaf is that deep")
    }

    /// As a script spells it.
    pub fn name(&self, proposal: &Proposal) -> String {
        let statement = proposal.order.leaves()[self.leaf].statement;
        let name = format!("{}.{}", proposal.statements[statement].name, self.depth);
        let pieces = Self::all_around(&proposal.order, statement, self.depth);
        match pieces.iter().position(|piece| piece.leaves == self.leaves) {
            Some(piece) if pieces.len() > 1 => format!("{name}/{}", piece + 1),
            _ => name,
        }
    }

    pub fn encloses(&self, other: &Self) -> bool {
        self.depth < other.depth && self.leaves.contains(&other.leaf)
    }

    /// The child to take at each node on the way from the root.
    pub fn path(&self, order: &Tree) -> Vec<usize> {
        let (mut path, mut node, mut first, mut depth) = (Vec::new(), order, 0, 0);
        while !(matches!(node, Tree::Loop { .. }) && depth == self.depth) {
            depth += usize::from(matches!(node, Tree::Loop { .. }));
            let (position, start) = child_with(node, first, self.leaf).expect("the loop is there");
            path.push(position);
            (node, first) = (&node.children()[position], start);
        }
        path
    }

    pub fn node<'a>(&self, order: &'a mut Tree) -> &'a mut Tree {
        let path = self.path(order);
        order.descendant(&path)
    }

    pub fn leaves_in<'a>(&self, order: &'a Tree) -> Vec<&'a Leaf> {
        order.leaves()[self.leaves.clone()].to_vec()
    }

    pub fn set_mark(&self, order: &mut Tree, new: Option<Mark>) {
        if let Tree::Loop { mark, .. } = self.node(order) {
            *mark = new;
        }
    }

    /// Makes several loops of this one: a new one begins at each of these leaves.
    pub fn cut(&self, order: &mut Tree, starts: impl IntoIterator<Item = usize>) {
        let ends = [self.leaves.start].into_iter().chain(starts).chain([self.leaves.end]);
        let ranges = ends.map(|end| end - self.leaves.start).sorted().tuple_windows();
        let node = self.node(order);
        *node = Tree::sequence(ranges.filter_map(|(start, end)| part(node, start..end)));
    }

    /// Rearranges this loop and those around it, whose depths are listed in their new order.
    /// Whatever else the outer ones hold gets loops of its own, before and after.
    pub fn permute(&self, order: &mut Tree, depths: &[usize]) {
        let first = self.depth + 1 - depths.len();
        self.at(order, first).cut(order, [self.leaves.start, self.leaves.end]);
        let chain = Self::chain(order, self.leaf);
        for (place, depth) in chain[first..].iter().zip(depths) {
            place.set_mark(order, chain[*depth].mark);
        }
        for leaf in self.node(order).leaves_mut() {
            let times = depths.iter().map(|depth| leaf.times[*depth].clone()).collect_vec();
            leaf.times.splice(first..=self.depth, times);
        }
    }

    /// Puts a loop over tiles of `size` iterations around this one.
    pub fn strip_mine(&self, order: &mut Tree, size: u32) -> Result<()> {
        let node = self.node(order);
        for leaf in node.leaves_mut() {
            let tile = counter(leaf, self.depth)?.floor_div(size.into());
            leaf.times.insert(self.depth, tile.to_function(&leaf.filter.space()));
        }
        *node = Tree::looping(None, node.clone());
        Ok(())
    }
}

/// As a function of the instance.
pub(crate) fn counter(leaf: &Leaf, depth: usize) -> Result<Expr> {
    Expr::from_function(&leaf.times[depth].coalesce())
}

/// The tree with only these of its leaves; `None` if that leaves nothing.
pub(crate) fn part(tree: &Tree, kept: Range<usize>) -> Option<Tree> {
    fn visit(tree: &Tree, kept: &Range<usize>, next: &mut usize) -> Option<Tree> {
        if let Tree::Leaf(_) = tree {
            *next += 1;
            return kept.contains(&(*next - 1)).then(|| tree.clone());
        }
        let mut children =
            tree.children().iter().filter_map(|child| visit(child, kept, next)).collect_vec();
        (!children.is_empty()).then(|| match tree {
            Tree::Loop { mark, .. } => Tree::looping(*mark, children.remove(0)),
            Tree::Private { arrays, .. } => {
                Tree::Private { arrays: arrays.clone(), body: Box::new(children.remove(0)) }
            }
            Tree::Unordered(_) => Tree::unordered(children),
            _ => Tree::sequence(children),
        })
    }
    visit(tree, &kept, &mut 0)
}

/// Flattens the sequences that edits have put into sequences.
pub(crate) fn tidy(order: &mut Tree) {
    if let Some(whole) = part(order, 0..usize::MAX) {
        *order = whole;
    }
}
