//! Scripts: transformations that a user names, applied one after another to a proposal.
//!
//! A step only rewrites the tree. Whether the result is legal is for the checker to say.

mod auto;
mod counters;
mod distribute;
mod finish;
mod fuse;
mod interchange;
mod marks;
mod nest;
mod outline;
mod pack;
mod privatize;
mod retime;
mod split;
mod suggest;
mod tile;
mod words;

use std::ops::Range;

use itertools::Itertools;
use jscop_model::{Dependence, Error, Proposal, Scop};
use jscop_schema::Options;

pub use auto::is_unmarked;
pub use outline::outline;
pub use suggest::suggest;
use words::Words;

const MAX_STEPS: usize = 256;

struct Transformation {
    /// The first word is its name.
    usage: &'static str,
    apply: fn(&mut Draft, &mut Words) -> Result<(), Error>,
}

static TRANSFORMATIONS: [Transformation; 15] = [
    Transformation { usage: "tile LOOP SIZE...", apply: tile::tile },
    Transformation { usage: "interchange LOOP LOOP", apply: interchange::interchange },
    Transformation { usage: "reverse LOOP", apply: retime::reverse },
    Transformation { usage: "skew LOOP LOOP [FACTOR]", apply: retime::skew },
    Transformation { usage: "shift LOOP AMOUNT", apply: retime::shift },
    Transformation { usage: "fuse LOOP LOOP", apply: fuse::fuse },
    Transformation { usage: "distribute LOOP [STATEMENT...]", apply: distribute::distribute },
    Transformation { usage: "split LOOP POINT", apply: split::split },
    Transformation { usage: "unroll LOOP COPIES", apply: marks::unroll },
    Transformation { usage: "unroll-and-jam LOOP COPIES", apply: marks::jam },
    Transformation { usage: "vectorize LOOP [LANES]", apply: marks::vectorize },
    Transformation { usage: "parallel LOOP", apply: marks::parallel },
    Transformation { usage: "privatize LOOP ARRAY", apply: privatize::privatize },
    Transformation { usage: "pack LOOP ARRAY", apply: pack::pack },
    Transformation { usage: "auto", apply: auto::auto },
];

impl Transformation {
    fn name(&self) -> &'static str {
        self.usage.split(' ').next().unwrap_or_default()
    }
}

/// A proposal after some steps.
#[derive(Clone)]
pub struct Draft<'a> {
    scop: &'a Scop,
    dependences: &'a [Dependence],
    force: bool,
    parallel: bool,
    is_original: bool,
    pub proposal: Proposal,
    /// What `auto` did.
    pub notes: Vec<String>,
}

impl<'a> Draft<'a> {
    /// The options are for `auto`.
    pub fn new(scop: &'a Scop, dependences: &'a [Dependence], options: &Options) -> Self {
        let Options { force, parallel, .. } = *options;
        let (proposal, notes) = (scop.unchanged(), Vec::new());
        Self { scop, dependences, force, parallel, is_original: true, proposal, notes }
    }
}

pub struct Step<'a> {
    transformation: &'static Transformation,
    /// Past the name.
    words: Words<'a>,
}

/// Finds the steps and their names. Their arguments only have a meaning when their turn comes.
pub fn parse(script: &str) -> Result<Vec<Step<'_>>, Error> {
    let step = |(position, places): (usize, Vec<Range<usize>>)| {
        let mut words = Words::new(script, places);
        let name = words.word("a step")?;
        if position >= MAX_STEPS {
            return Err(words.mistake(format!("a script has at most {MAX_STEPS} steps")));
        }
        let Some(transformation) = TRANSFORMATIONS.iter().find(|known| known.name() == name) else {
            let known = TRANSFORMATIONS.iter().map(Transformation::name).join(", ");
            return Err(words.mistake(format!("there is no step `{name}`; there are {known}")));
        };
        words.usage = transformation.usage;
        Ok(Step { transformation, words })
    };
    words::split(script).into_iter().enumerate().map(step).collect()
}

impl Step<'_> {
    pub fn text(&self) -> &str {
        self.words.text()
    }

    pub fn usage(&self) -> &'static str {
        self.transformation.usage
    }

    /// The built-in optimizer takes the order that it is given to be legal.
    pub fn needs_legal_order(&self) -> bool {
        self.transformation.name() == "auto"
    }

    /// An error that points at the whole step.
    pub fn mistake(&self, cause: String) -> Error {
        self.words.mistake_in_step(cause)
    }

    /// A name that `split` has left to several loops stands for each of them.
    pub fn apply<'a>(&self, before: &Draft<'a>) -> Result<Draft<'a>, Error> {
        let mut draft = before.clone();
        // From the last, so that the numbers of the others stay as they are.
        for piece in (0..self.words.pieces(&before.proposal)).rev() {
            let mut words = self.words.for_piece(piece);
            (self.transformation.apply)(&mut draft, &mut words)?;
            words.end()?;
            nest::tidy(&mut draft.proposal.order);
        }
        draft.is_original = false;
        Ok(draft)
    }
}
