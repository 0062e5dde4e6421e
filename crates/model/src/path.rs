//! The way from a tree's root to one leaf, and how two such ways order their instances.

use jscop_isl::{Map, PwAff, Result, Set};

use crate::{LoopId, Mark, Point, Statement, Tree};

#[derive(Clone, Debug)]
pub struct Path {
    pub statement: usize,
    /// The instances that run at this leaf.
    pub instances: Set,
    /// A jammed loop appears twice, as the strip-mining and interchange that it is.
    pub steps: Vec<Step>,
}

/// Two paths share their nodes until they take different branches.
#[derive(Clone, Debug)]
pub enum Step {
    Loop { time: PwAff, mark: Option<Mark> },
    Branch { index: usize, ordered: bool },
    Private(Vec<usize>),
}

/// What separates pairs of instances at one level of a tree.
#[derive(Clone, Copy, Debug)]
pub enum Carrier<'a> {
    Loop {
        depth: usize,
        first: &'a PwAff,
        second: &'a PwAff,
        parallel: bool,
    },
    Sequence {
        first_is_earlier: bool,
    },
    /// Nothing does: the timestamps are equal, or the branches unordered.
    Nothing,
}

/// Where an instance's way leaves that of a later one. Of two instances that come before the same
/// one, that with the greater parting is the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Parting {
    pub step: usize,
    /// The one that it takes there, if the step is no loop.
    pub branch: usize,
}

#[derive(Clone, Debug)]
pub struct Level<'a> {
    /// `{ first -> second }`: the pairs that no outer level separates.
    pub pairs: Map,
    pub carrier: Carrier<'a>,
}

impl Level<'_> {
    /// The pairs whose first instance this level runs earlier, taking parallel loops in order.
    pub fn earlier(&self) -> Option<Map> {
        match self.carrier {
            Carrier::Loop { first, second, .. } => {
                Some(self.pairs.intersect(&first.lt_map(second)))
            }
            Carrier::Sequence { first_is_earlier } => first_is_earlier.then(|| self.pairs.clone()),
            Carrier::Nothing => None,
        }
    }

    /// The pairs whose first instance this level runs later, taking parallel loops in order.
    pub fn later(&self) -> Option<Map> {
        match self.carrier {
            Carrier::Loop { first, second, .. } => {
                Some(self.pairs.intersect(&first.gt_map(second)))
            }
            Carrier::Sequence { first_is_earlier } => {
                (!first_is_earlier).then(|| self.pairs.clone())
            }
            Carrier::Nothing => None,
        }
    }

    /// The pairs that may run at the same time.
    pub fn concurrent(&self) -> Option<Map> {
        match self.carrier {
            Carrier::Loop { parallel: true, .. } => Some(self.earlier()?.union(&self.later()?)),
            Carrier::Loop { .. } | Carrier::Sequence { .. } => None,
            Carrier::Nothing => Some(self.pairs.clone()),
        }
    }
}

impl Path {
    /// One for each leaf, in the tree's order.
    pub fn all(tree: &Tree, statements: &[Statement]) -> Vec<Self> {
        let mut paths = Vec::new();
        collect(tree, statements, &mut Vec::new(), &mut paths);
        paths
    }

    /// The loops that two leaves share, and then what orders the rest.
    pub fn carriers([first, second]: [&Self; 2]) -> impl Iterator<Item = Carrier<'_>> {
        let (mut depth, mut is_parted) = (0, false);
        let carriers = first.steps.iter().zip(&second.steps).filter_map(move |steps| match steps {
            (Step::Loop { time: first, mark }, Step::Loop { time: second, .. }) => {
                depth += 1;
                let parallel = mark.is_some_and(Mark::is_parallel);
                Some(Carrier::Loop { depth: depth - 1, first, second, parallel })
            }
            (Step::Branch { index, ordered }, Step::Branch { index: other, .. })
                if index != other =>
            {
                let in_sequence = Carrier::Sequence { first_is_earlier: index < other };
                Some(if *ordered { in_sequence } else { Carrier::Nothing })
            }
            _ => None,
        });
        carriers.chain([Carrier::Nothing]).take_while(move |carrier| {
            !std::mem::replace(&mut is_parted, !matches!(carrier, Carrier::Loop { .. }))
        })
    }

    /// Sorts `pairs`, which lead from this path's instances to `other`'s, by the level that orders
    /// them. An instance paired with itself is in no level's answers.
    pub fn levels<'a>(&'a self, other: &'a Self, pairs: &Map) -> Result<Vec<Level<'a>>> {
        let (mut levels, mut pairs) = (Vec::new(), pairs.clone());
        for carrier in Self::carriers([self, other]) {
            if pairs.plain_is_empty()? {
                break;
            }
            if matches!(carrier, Carrier::Nothing) && self.statement == other.statement {
                pairs = pairs.subtract(&self.instances.space().universe().identity());
            }
            levels.push(Level { pairs: pairs.clone(), carrier });
            if let Carrier::Loop { first, second, .. } = carrier {
                pairs = pairs.intersect(&first.eq_map(second));
            }
        }
        Ok(levels)
    }

    /// Of the pairs that one of the two paths' carriers orders.
    pub(crate) fn parting(&self, other: &Self, carrier: Carrier) -> Option<Parting> {
        let steps = self.steps.iter().zip(&other.steps).enumerate();
        let mut partings = steps.filter_map(|(step, both)| match (carrier, both) {
            (Carrier::Loop { .. }, (Step::Loop { .. }, _)) => Some(Parting { step, branch: 0 }),
            (
                Carrier::Sequence { .. },
                (Step::Branch { index, .. }, Step::Branch { index: other, .. }),
            ) if index != other => Some(Parting { step, branch: *index }),
            _ => None,
        });
        partings.nth(if let Carrier::Loop { depth, .. } = carrier { depth } else { 0 })
    }

    /// The part of `pairs` whose first instance runs earlier.
    pub fn earlier(&self, other: &Self, pairs: &Map) -> Result<Map> {
        let mut earlier = pairs.space().empty_map();
        for part in self.levels(other, pairs)?.iter().filter_map(Level::earlier) {
            if !part.is_empty()? {
                earlier = earlier.union(&part);
            }
        }
        Ok(earlier)
    }

    /// Whether `now` plainly orders two leaves' instances as `before` does, one at a time.
    pub fn order_alike(before: [&Self; 2], now: [&Self; 2]) -> Result<bool> {
        let (mut before, mut now) = (Self::carriers(before), Self::carriers(now));
        loop {
            match (before.next(), now.next()) {
                (
                    Some(Carrier::Loop { first, second, .. }),
                    Some(Carrier::Loop { first: a, second: b, parallel: false, .. }),
                ) if first.plain_is_equal(a)? && second.plain_is_equal(b)? => {}
                (
                    Some(Carrier::Sequence { first_is_earlier: before }),
                    Some(Carrier::Sequence { first_is_earlier: now }),
                ) => return Ok(before == now),
                (Some(Carrier::Nothing), _) => return Ok(true),
                _ => return Ok(false),
            }
        }
    }

    pub(crate) fn has_unordered_branch(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Branch { ordered: false, .. }))
    }

    pub(crate) fn may_repeat_timestamps(&self) -> Result<bool> {
        let anywhere = self.instances.space().universe();
        Ok(!anywhere.map_by(self.times()).is_injective()?)
    }

    /// Where the array is made private, if it is.
    pub fn scope_of(&self, array: usize) -> Option<usize> {
        self.steps
            .iter()
            .position(|step| matches!(step, Step::Private(arrays) if arrays.contains(&array)))
    }

    /// The part of `pairs` that agrees on the first `steps` steps.
    pub fn together(&self, other: &Self, steps: usize, pairs: &Map) -> Map {
        let mut pairs = pairs.clone();
        for steps in self.steps.iter().zip(&other.steps).take(steps) {
            match steps {
                (Step::Loop { time: first, .. }, Step::Loop { time: second, .. }) => {
                    pairs = pairs.intersect(&first.eq_map(second));
                }
                (Step::Branch { index, .. }, Step::Branch { index: other, .. })
                    if index != other =>
                {
                    return pairs.space().empty_map();
                }
                _ => {}
            }
        }
        pairs
    }

    /// The iteration of each enclosing loop, outermost first.
    pub fn times(&self) -> impl Iterator<Item = &PwAff> {
        self.steps.iter().filter_map(|step| match step {
            Step::Loop { time, .. } => Some(time),
            _ => None,
        })
    }

    /// The enclosing loops, outermost first.
    pub fn loops(&self) -> impl Iterator<Item = LoopId> {
        let mut branches = Vec::new();
        let positions = self.steps.iter().filter_map(move |step| {
            if let Step::Branch { index, .. } = step {
                branches.push(*index);
            }
            matches!(step, Step::Loop { .. }).then(|| branches.clone())
        });
        positions.enumerate().map(|(depth, branches)| LoopId { branches, depth })
    }

    /// The flat timestamp: an iteration for each loop, and a position for each branch.
    pub fn timestamp(&self) -> Vec<PwAff> {
        let everywhere = self.instances.space().universe();
        let coordinate = |step: &Step| match step {
            Step::Loop { time, .. } => Some(time.clone()),
            Step::Branch { index, .. } => Some(everywhere.constant(&(*index as i128).into())),
            Step::Private(_) => None,
        };
        self.steps.iter().filter_map(coordinate).collect()
    }
}

/// `above` holds each node on the way down, with the child that was taken.
fn collect<'a>(
    tree: &'a Tree,
    statements: &[Statement],
    above: &mut Vec<(&'a Tree, usize)>,
    paths: &mut Vec<Path>,
) {
    let Tree::Leaf(leaf) = tree else {
        for (index, child) in tree.children().iter().enumerate() {
            above.push((tree, index));
            collect(child, statements, above, paths);
            above.pop();
        }
        return;
    };
    let (mut steps, mut points, mut times) = (Vec::new(), Vec::new(), leaf.times.iter());
    for &(node, index) in above.iter() {
        steps.push(match node {
            Tree::Loop { mark, .. } => {
                let mut time = times.next().expect("a leaf has a time for each loop").clone();
                if let Some(Mark::Jam(count)) = mark {
                    let (outer, point) = Point::split(&time, *count);
                    points.push(Step::Loop { time: point.value, mark: None });
                    time = outer;
                }
                Step::Loop { time, mark: *mark }
            }
            Tree::Private { arrays, .. } => Step::Private(arrays.clone()),
            _ => Step::Branch { index, ordered: matches!(node, Tree::Sequence(_)) },
        });
    }
    steps.append(&mut points);
    let instances = leaf.instances(statements);
    paths.push(Path { statement: leaf.statement, instances, steps });
}
