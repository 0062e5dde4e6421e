//! Small programs over one parameter, `n`, in types that owe nothing to the product.

use std::ops::{Add, RangeInclusive, Sub};

use itertools::Itertools;

pub const CONTEXT: RangeInclusive<i64> = 0..=4;
/// Every domain lies within this in each dimension.
const COORDINATES: RangeInclusive<i64> = -1..=5;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Number(i64),
    N,
    Dim(usize),
    Sum(Box<Term>, Box<Term>),
    Negated(Box<Term>),
    Quotient(Box<Term>, i64),
    Remainder(Box<Term>, i64),
}

impl Term {
    pub fn at(&self, n: i64, point: &[i64]) -> i64 {
        match self {
            Self::Number(value) => *value,
            Self::N => n,
            Self::Dim(position) => point[*position],
            Self::Sum(a, b) => a.at(n, point) + b.at(n, point),
            Self::Negated(a) => -a.at(n, point),
            Self::Quotient(a, divisor) => a.at(n, point).div_euclid(*divisor),
            Self::Remainder(a, divisor) => a.at(n, point).rem_euclid(*divisor),
        }
    }
}

impl From<i64> for Term {
    fn from(value: i64) -> Self {
        Self::Number(value)
    }
}

impl<T: Into<Term>> Add<T> for Term {
    type Output = Self;
    fn add(self, other: T) -> Self {
        Self::Sum(self.into(), other.into().into())
    }
}

impl<T: Into<Term>> Sub<T> for Term {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        self.add(Self::Negated(other.into().into()))
    }
}

/// Holds where no term is negative.
pub type Condition = Vec<Term>;

pub fn holds(condition: &Condition, n: i64, point: &[i64]) -> bool {
    condition.iter().all(|term| term.at(n, point) >= 0)
}

pub fn values(terms: &[Term], n: i64, point: &[i64]) -> Vec<i64> {
    terms.iter().map(|term| term.at(n, point)).collect()
}

#[derive(Clone, Debug)]
pub struct Array {
    pub sizes: Vec<Term>,
    pub is_live: bool,
    pub is_float: bool,
}

/// An array and subscripts.
pub type Cell = (usize, Vec<i64>);

#[derive(Clone, Debug)]
pub struct Access {
    pub is_write: bool,
    pub must: bool,
    pub array: usize,
    pub subscripts: Vec<Term>,
    /// It may also touch the next cell of the row.
    pub is_spread: bool,
    pub only_if: Condition,
}

impl Access {
    pub fn cells(&self, n: i64, point: &[i64]) -> Vec<Cell> {
        let cell = |offset| {
            let mut subscripts = values(&self.subscripts, n, point);
            subscripts.iter_mut().rev().take(1).for_each(|last| *last += offset);
            (self.array, subscripts)
        };
        let count = if holds(&self.only_if, n, point) { 1 + i64::from(self.is_spread) } else { 0 };
        (0..count).map(cell).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub dimensions: usize,
    pub domain: Condition,
    pub accesses: Vec<Access>,
    pub is_copy: bool,
    /// The statement that it has been cut from.
    pub part_of: Option<usize>,
    /// The operator with which the first access and the last update a cell.
    pub reduction: Option<u8>,
}

impl Statement {
    pub fn instances(&self, n: i64) -> Vec<Vec<i64>> {
        let points = (0..self.dimensions).map(|_| COORDINATES).multi_cartesian_product();
        points.filter(|point| holds(&self.domain, n, point)).collect()
    }

    pub fn operator_of(&self, position: usize) -> Option<u8> {
        self.reduction.filter(|_| position == 0 || position + 1 == self.accesses.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Parallel,
    Vector(i64),
    Jam(i64),
    Unroll(i64),
}

#[derive(Clone, Debug)]
pub struct Leaf {
    pub statement: usize,
    pub filter: Condition,
    /// One for each loop around the leaf.
    pub times: Vec<Term>,
}

#[derive(Clone, Debug)]
pub enum Tree {
    Leaf(Leaf),
    Loop(Option<Mark>, Box<Tree>),
    Branch { is_ordered: bool, children: Vec<Tree> },
    Private(usize, Box<Tree>),
}

impl Tree {
    pub fn sequence(children: Vec<Self>) -> Self {
        Self::Branch { is_ordered: true, children }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => &[],
            Self::Loop(_, body) | Self::Private(_, body) => std::slice::from_ref(body),
            Self::Branch { children, .. } => children,
        }
    }

    pub fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Leaf(_) => &mut [],
            Self::Loop(_, body) | Self::Private(_, body) => std::slice::from_mut(body),
            Self::Branch { children, .. } => children,
        }
    }

    /// Each leaf, with the nodes above it and the child taken at each.
    pub fn paths(&self) -> Vec<(Vec<(&Self, usize)>, &Leaf)> {
        if let Self::Leaf(leaf) = self {
            return vec![(Vec::new(), leaf)];
        }
        let mut paths = Vec::new();
        for (index, child) in self.children().iter().enumerate() {
            for (mut above, leaf) in child.paths() {
                above.insert(0, (self, index));
                paths.push((above, leaf));
            }
        }
        paths
    }

    pub fn leaves(&self) -> Vec<&Leaf> {
        self.paths().into_iter().map(|(_, leaf)| leaf).collect()
    }

    pub fn edit_leaves(&mut self, edit: &mut dyn FnMut(&mut Leaf)) {
        match self {
            Self::Leaf(leaf) => edit(leaf),
            _ => self.children_mut().iter_mut().for_each(|child| child.edit_leaves(edit)),
        }
    }

    /// Each leaf with a timestamp for its times, as short as it can be. Marks are lost.
    pub fn flattened(&self) -> Vec<Leaf> {
        let flatten = |(above, leaf): (Vec<(&Self, usize)>, &Leaf)| {
            let mut times = leaf.times.iter().cloned();
            let coordinates = above.iter().filter_map(|(node, index)| match node {
                Self::Loop(..) => times.next(),
                Self::Branch { is_ordered: true, .. } => Some((*index as i64 - 1).into()),
                _ => None,
            });
            let mut times = coordinates.collect_vec();
            times.pop_if(|last| *last == Term::Number(0));
            Leaf { times, ..leaf.clone() }
        };
        self.paths().into_iter().map(flatten).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub arrays: Vec<Array>,
    pub statements: Vec<Statement>,
    pub tree: Tree,
    /// The order is that of the flattened tree.
    pub is_flat: bool,
    pub context: Condition,
    pub when: Condition,
}
