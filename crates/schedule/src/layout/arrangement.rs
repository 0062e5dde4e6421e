//! What becomes of plain nests, from the outside in.

use std::rc::Rc;

use itertools::Itertools;

use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::layout::around::{Around, Strips};
use crate::nests::problem::Problem;

#[derive(Clone)]
pub(crate) enum Arrangement {
    /// Members whose remaining loops are still to be arranged, in the order in which they run.
    Open(Vec<usize>),
    Sequence(Vec<Arrangement>),
    /// A loop around all of `members`. With a tile of 1, it is the original loop. Otherwise it counts
    /// tiles, and the iterations of one tile move inwards to each kernel.
    Shared {
        depth: usize,
        tile: u32,
        members: Vec<usize>,
        body: Box<Arrangement>,
    },
    Strips(Strips, Box<Arrangement>),
    Kernel(Rc<Kernel>),
}

pub(crate) struct Kernel {
    pub members: Vec<usize>,
    pub group: Group,
    pub shape: Shape,
    pub cycles: f64,
}

impl Arrangement {
    pub fn whole(problem: &Problem) -> Self {
        Self::Open((0..problem.skeleton.members.len()).collect())
    }

    pub fn kernel(members: &[usize], group: Group, shape: Shape) -> Self {
        let cycles = group.cycles(&shape);
        Self::Kernel(Rc::new(Kernel { members: members.to_vec(), group, shape, cycles }))
    }

    pub fn shared(members: &[usize], around: &Around, tile: u32, body: Self) -> Self {
        let members = members.iter().copied().sorted().collect();
        Self::Shared { depth: around.depth(), tile, members, body: Box::new(body) }
    }

    /// The members' loops as the nests have them.
    pub fn as_it_stands(problem: &Problem, members: &[usize], around: &Around) -> Self {
        let nests = members.chunk_by(|a, b| problem.share_loop(&[*a, *b], around.depth()));
        let arranged = |nest: &[usize]| {
            if !problem.is_perfect(nest) {
                let body = Self::as_it_stands(problem, nest, &around.with_tile(Some(1)));
                return Self::shared(nest, around, 1, body);
            }
            let group = problem.group(nest, around);
            let shape = group.unmarked();
            Self::kernel(nest, group, shape)
        };
        Self::Sequence(nests.map(arranged).collect())
    }

    /// Has `arrange` replace each open part.
    pub fn map_open<E>(
        &self,
        around: &Around,
        arrange: &mut impl FnMut(&[usize], &Around) -> Result<Self, E>,
    ) -> Result<Self, E> {
        Ok(match self {
            Self::Open(members) => arrange(members, around)?,
            Self::Sequence(parts) => Self::Sequence(
                parts.iter().map(|part| part.map_open(around, arrange)).try_collect()?,
            ),
            Self::Shared { tile, members, body, .. } => {
                let body = body.map_open(&around.with_tile(Some(*tile)), arrange)?;
                Self::shared(members, around, *tile, body)
            }
            Self::Strips(strips, body) => {
                let body = body.map_open(&around.with_strips(strips), arrange)?;
                Self::Strips(strips.clone(), Box::new(body))
            }
            Self::Kernel(_) => self.clone(),
        })
    }

    /// The same where nothing can fail.
    pub fn closed(&self, around: &Around, arrange: impl Fn(&[usize], &Around) -> Self) -> Self {
        let mut arrange = |members: &[usize], around: &Around| Ok(arrange(members, around));
        let Ok(closed) = self.map_open::<std::convert::Infallible>(around, &mut arrange);
        closed
    }

    /// In the order in which they run.
    pub fn members(&self) -> Vec<usize> {
        match self {
            Self::Open(members) => members.clone(),
            Self::Sequence(parts) => parts.iter().flat_map(Self::members).collect(),
            Self::Shared { body, .. } | Self::Strips(_, body) => body.members(),
            Self::Kernel(kernel) => kernel.members.clone(),
        }
    }

    pub fn kernels(&self) -> Vec<&Kernel> {
        match self {
            Self::Open(_) => Vec::new(),
            Self::Sequence(parts) => parts.iter().flat_map(Self::kernels).collect(),
            Self::Shared { body, .. } | Self::Strips(_, body) => body.kernels(),
            Self::Kernel(kernel) => vec![kernel],
        }
    }

    pub fn cycles(&self) -> f64 {
        self.kernels().iter().map(|kernel| kernel.cycles).sum()
    }

    pub fn costliest(&self) -> Option<&Kernel> {
        self.kernels().into_iter().max_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }
}
