//! Statements that share all their loops, with what stands around them.

use std::rc::Rc;

use itertools::Itertools;
use jscop_model::Machine;

use crate::cost::nest::{Loop, native_lanes};
use crate::kernel::shape::Shape;
use crate::profile::extents::Extent;
use crate::profile::pattern::Pattern;
use crate::profile::work::Work;

/// The length that stands for those of windows, channels and the like.
pub(crate) const SHORT: i128 = 3;

#[derive(Clone)]
pub(crate) struct Group {
    pub patterns: Vec<Pattern>,
    pub work: Work,
    /// By depth. A loop that the surroundings have tiled has the trips of one tile.
    pub extents: Vec<Extent>,
    /// The loops around the kernel.
    pub outer: Vec<Loop>,
    /// The depths of the kernel's own loops, outermost first.
    pub own: Vec<usize>,
    /// Those of them that no dependence crosses.
    pub parallel: Vec<usize>,
    /// Whether the innermost loop is parallel where it stands.
    pub ends_parallel: bool,
    /// Arrays that have a copy for each lane and each jammed iteration, in registers if they can.
    pub in_tile: Vec<usize>,
    /// Those of them that have more than one cell, and so stay in memory.
    pub in_memory: Vec<usize>,
    /// The loops from this depth on pass values through those arrays, and so stay within the tile.
    pub private_from: usize,
    /// The accesses whose cells may change while the kernel runs.
    pub changing: Vec<Pattern>,
    /// The share of its data that is in the second-level cache beforehand.
    pub cached: f64,
    /// By how much the rows of a recurrence must trail each other to be jammed, if they can be.
    pub skew: Option<u32>,
    /// The share of the instances that take their branches on data.
    pub taken: f64,
    pub may_pack: bool,
    pub may_jam: bool,
    pub machine: Machine,
    /// The same with short inner loops, and how many times as many instances this one has.
    pub short: Option<(Rc<Group>, f64)>,
}

impl Group {
    pub fn unmarked(&self) -> Shape {
        Shape { leading: self.own.clone(), ..Shape::default() }
    }

    /// A kernel with several sequential loops must serve as well when the last two are short.
    #[must_use]
    pub fn with_short_twin(self) -> Self {
        let [.., rows, last] = self.sequential()[..] else { return self };
        let (mut short, mut times) = (self.clone(), 1.0);
        for depth in [rows, last] {
            if let Extent { bound: None, trips, .. } = self.extents[depth]
                && trips > SHORT as f64
            {
                times *= trips / SHORT as f64;
                (short.extents[depth].trips, short.extents[depth].is_exact) = (SHORT as f64, true);
            }
        }
        let has_choice = times > 1.0 && !self.parallel.is_empty();
        Self { short: has_choice.then(|| (Rc::new(short), times)), ..self }
    }

    /// Its own loops that some dependence crosses.
    pub fn sequential(&self) -> Vec<usize> {
        self.own.iter().copied().filter(|depth| !self.parallel.contains(depth)).collect()
    }

    /// Positions in `patterns`.
    pub fn reads_of(&self, array: usize) -> impl Iterator<Item = usize> {
        self.patterns.iter().positions(move |own| own.array == array && !own.is_write)
    }

    /// The lanes of one machine vector.
    pub fn native_lanes(&self) -> u32 {
        native_lanes(self.patterns.iter().map(|pattern| &pattern.walk), self.machine)
    }
}
