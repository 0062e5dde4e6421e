//! An order of instances. It has only nodes that the checker understands.

use jscop_isl::{Dim, Id, PwAff, Set};

use crate::{Mark, Statement};

#[derive(Clone, Debug)]
pub enum Tree {
    Leaf(Leaf),
    /// Each leaf below says in which iteration its instances run.
    Loop {
        mark: Option<Mark>,
        body: Box<Tree>,
    },
    Sequence(Vec<Tree>),
    /// Children that may run in any order.
    Unordered(Vec<Tree>),
    /// Arrays that start afresh, with no values, each time this node is entered.
    Private {
        arrays: Vec<usize>,
        body: Box<Tree>,
    },
}

#[derive(Clone, Debug)]
pub struct Leaf {
    pub statement: usize,
    /// The instances of the statement that run here, not restricted to its domain.
    pub filter: Set,
    /// The iteration of each enclosing loop, outermost first, as a function of the instance.
    pub times: Vec<PwAff>,
}

impl Leaf {
    /// The same place for another statement, whose instances have this name.
    #[must_use]
    pub fn renamed(&self, statement: usize, name: &Id) -> Self {
        let times = self.times.iter().map(|time| time.with_tuple(Dim::In, name)).collect();
        Self { statement, filter: self.filter.with_tuple(name), times }
    }

    /// The instances that run here: those that pass the filter and have a time in every loop.
    pub fn instances(&self, statements: &[Statement]) -> Set {
        let filtered = statements[self.statement].domain.intersect(&self.filter);
        self.times.iter().fold(filtered, |instances, time| instances.intersect(&time.domain()))
    }
}

/// The part of a jammed or vector loop that runs innermost, at each leaf.
#[derive(Clone, Debug)]
pub struct Point {
    /// From 0 to `count - 1`.
    pub value: PwAff,
    pub count: u32,
}

impl Point {
    /// Strip-mines a loop: the iteration that stays in place, and the point that moves inwards.
    pub fn split(time: &PwAff, count: u32) -> (PwAff, Self) {
        let factor = i128::from(count).into();
        (time.scale_down(&factor).floor(), Self { value: time.modulo(&factor), count })
    }
}

impl Tree {
    pub fn looping(mark: Option<Mark>, body: Self) -> Self {
        Self::Loop { mark, body: Box::new(body) }
    }

    /// A sequence with no sequence directly inside it, or its only child.
    pub fn sequence(children: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |child| if let Self::Sequence(inner) = child { inner } else { vec![child] };
        let mut children: Vec<_> = children.into_iter().flat_map(flatten).collect();
        if children.len() == 1 { children.remove(0) } else { Self::Sequence(children) }
    }

    /// Children in any order, or the only one.
    pub fn unordered(mut children: Vec<Self>) -> Self {
        if children.len() == 1 { children.remove(0) } else { Self::Unordered(children) }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => &[],
            Self::Loop { body, .. } | Self::Private { body, .. } => std::slice::from_ref(body),
            Self::Sequence(children) | Self::Unordered(children) => children,
        }
    }

    pub fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Leaf(_) => &mut [],
            Self::Loop { body, .. } | Self::Private { body, .. } => std::slice::from_mut(body),
            Self::Sequence(children) | Self::Unordered(children) => children,
        }
    }

    /// The node that the positions among the children lead to.
    pub fn descendant(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |node, position| &mut node.children_mut()[*position])
    }

    pub fn leaves_mut(&mut self) -> Vec<&mut Leaf> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            _ => self.children_mut().iter_mut().flat_map(Self::leaves_mut).collect(),
        }
    }

    pub fn leaves(&self) -> Vec<&Leaf> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            _ => self.children().iter().flat_map(Self::leaves).collect(),
        }
    }
}
