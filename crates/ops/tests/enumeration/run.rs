//! Runs a program instance by instance, on symbolic values.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;

use crate::program::{Cell, Leaf, Mark, Program, Statement, Tree, holds, values};

/// A statement and coordinates.
pub type Instance = (usize, Vec<i64>);
/// A cell, and for private storage the timestamp at which its scope was entered.
pub type Location = (Cell, Option<Vec<i64>>);

pub struct Event {
    pub instance: Instance,
    /// Each coordinate, and whether it orders instances that differ there first.
    stamp: Vec<(i64, bool)>,
    /// Each private array, with the length of the stamp at its mark.
    scopes: Vec<(usize, usize)>,
}

impl Event {
    /// `None` if the two may run at the same time.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let (a, b) = self.stamp.iter().zip(&other.stamp).find(|(a, b)| a.0 != b.0)?;
        a.1.then(|| a.0.cmp(&b.0))
    }

    pub fn locations(&self, program: &Program, n: i64, position: usize) -> Vec<Location> {
        let access = &program.statements[self.instance.0].accesses[position];
        let scope = self.scopes.iter().find(|(array, _)| *array == access.array);
        let scope = scope
            .map(|(_, length)| self.stamp[..*length].iter().map(|(value, _)| *value).collect());
        access.cells(n, &self.instance.1).into_iter().map(|cell| (cell, scope.clone())).collect()
    }
}

/// In one order that the program allows.
pub fn events(program: &Program, n: i64) -> Vec<Event> {
    let instances = |leaf: &Leaf| {
        let mut points = program.statements[leaf.statement].instances(n);
        points.retain(|point| holds(&leaf.filter, n, point));
        points
    };
    let mut events = Vec::new();
    if program.is_flat {
        let leaves = program.tree.flattened();
        let length = leaves.iter().map(|leaf| leaf.times.len()).max().unwrap_or(0);
        let stamped = leaves.iter().flat_map(|leaf| {
            instances(leaf)
                .into_iter()
                .map(|point| (values(&leaf.times, n, &point), (leaf.statement, point)))
        });
        for (times, instance) in stamped.unique() {
            let stamp =
                times.into_iter().pad_using(length, |_| 0).map(|time| (time, true)).collect();
            events.push(Event { instance, stamp, scopes: Vec::new() });
        }
    } else {
        for (above, leaf) in program.tree.paths() {
            events.extend(instances(leaf).into_iter().map(|point| in_tree(&above, leaf, n, point)));
        }
    }
    events.sort_by(|a, b| a.stamp.cmp(&b.stamp));
    events
}

fn in_tree(above: &[(&Tree, usize)], leaf: &Leaf, n: i64, point: Vec<i64>) -> Event {
    let (mut stamp, mut innermost, mut scopes) = (Vec::new(), Vec::new(), Vec::new());
    let mut times = values(&leaf.times, n, &point).into_iter();
    for (node, index) in above {
        match node {
            Tree::Loop(mark, _) => match (mark, times.next().unwrap()) {
                (Some(Mark::Jam(count)), time) => {
                    stamp.push((time.div_euclid(*count), true));
                    innermost.push((time.rem_euclid(*count), true));
                }
                (Some(Mark::Parallel | Mark::Vector(_)), time) => stamp.push((time, false)),
                (_, time) => stamp.push((time, true)),
            },
            Tree::Branch { is_ordered, .. } => stamp.push((*index as i64, *is_ordered)),
            Tree::Private(array, _) => scopes.push((*array, stamp.len())),
            Tree::Leaf(_) => unreachable!("a leaf is above nothing"),
        }
    }
    stamp.extend(innermost);
    Event { instance: (leaf.statement, point), stamp, scopes }
}

/// Equal only if computed alike, but for the order of a reduction's updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    base: u64,
    /// The operator, and the sum of what it has applied to the base.
    updates: Option<(u8, u64)>,
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Value {
    pub fn of(parts: impl Hash) -> Self {
        Self { base: hash(parts), updates: None }
    }

    /// What a write stores where it finds `old`, after the instance has read `reads`.
    pub fn stored(
        statement: &Statement,
        write: (&Instance, usize),
        reads: &[Self],
        old: Self,
        commutes: bool,
    ) -> Self {
        match statement.operator_of(write.1).filter(|_| commutes) {
            _ if statement.is_copy => reads[0],
            Some(operator) => {
                let (base, sum) = match reads[0].updates {
                    Some((last, sum)) if last == operator => (reads[0].base, sum),
                    _ => (hash(reads[0]), 0),
                };
                Self {
                    base,
                    updates: Some((operator, sum.wrapping_add(hash((write, &reads[1..]))))),
                }
            }
            None if statement.accesses[write.1].must => Self::of((write, reads)),
            None => Self::of((write, reads, old)),
        }
    }
}

#[derive(Default)]
pub struct Memory(BTreeMap<Location, Value>);

impl Memory {
    pub fn get(&self, location: &Location) -> Value {
        self.0.get(location).copied().unwrap_or_else(|| Value::of(location))
    }

    pub fn set(&mut self, location: Location, value: Value) {
        self.0.insert(location, value);
    }

    /// The cells that the program after the region can tell apart.
    pub fn differences(&self, other: &Self, original: &Program) -> Vec<Cell> {
        let is_live = |array: usize| original.arrays.get(array).is_some_and(|array| array.is_live);
        let written = self.0.keys().chain(other.0.keys());
        let differing = written.filter(|at| is_live(at.0.0) && self.get(at) != other.get(at));
        differing.map(|(cell, _)| cell.clone()).collect()
    }
}

/// One access of one instance to one location.
pub struct Touch<'a> {
    pub event: &'a Event,
    pub position: usize,
    pub location: Location,
    pub is_write: bool,
    pub found: Value,
    pub left: Value,
}

/// `commutes` says whether a statement's reduction may be reordered.
pub fn execute<'a>(
    program: &Program,
    n: i64,
    events: &'a [Event],
    commutes: &[bool],
) -> (Vec<Touch<'a>>, Memory) {
    let (mut touches, mut memory) = (Vec::new(), Memory::default());
    for event in events {
        let (statement, mut reads) = (&program.statements[event.instance.0], Vec::new());
        for (position, access) in statement.accesses.iter().enumerate() {
            for location in event.locations(program, n, position) {
                let found = memory.get(&location);
                // A read that a slip has removed leaves nothing to compute with.
                let left = if !access.is_write {
                    reads.push(found);
                    found
                } else if reads.is_empty() && (statement.is_copy || statement.reduction.is_some()) {
                    found
                } else {
                    Value::stored(
                        statement,
                        (&event.instance, position),
                        &reads,
                        found,
                        commutes[event.instance.0],
                    )
                };
                memory.set(location.clone(), left);
                touches.push(Touch {
                    event,
                    position,
                    location,
                    is_write: access.is_write,
                    found,
                    left,
                });
            }
        }
    }
    (touches, memory)
}
