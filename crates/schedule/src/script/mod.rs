//! Scripts: transformations that a user names, applied one after another to a proposal.
//!
//! A step only rewrites the tree. Whether the result is legal is for the checker to say.

mod auto;
mod draft;
mod inner_nests;
mod loops;
mod nests;
mod outline;
mod suggest;
mod threads;
mod versions;
mod words;

use std::ops::Range;

use itertools::Itertools;
use jscop_model::Error;

use crate::tree::tidy;
use draft::Nests;
pub use draft::{Draft, is_unmarked};
use loops::{distribute, fuse, interchange, marks, pack, privatize, retime, split, tile};
use nests::{kernel, layout, orders};
pub use outline::outline;
pub use suggest::suggest;
use words::Words;

const MAX_STEPS: usize = 1024;

/// What a step works on.
#[derive(Clone, Copy)]
enum Kind {
    /// Any tree. It is applied to each loop that its first word stands for.
    Loops(fn(&mut Draft, &mut Words) -> Result<(), Error>),
    Nests(fn(&mut Nests, &mut Words) -> Result<(), Error>),
    /// The draft as it is.
    Whole(fn(&mut Draft, &mut Words) -> Result<(), Error>),
}

/// How it is written, with its name first, and what it does.
struct Transformation(&'static str, Kind);

static TRANSFORMATIONS: [Transformation; 33] = [
    Transformation("tile LOOP SIZE...", Kind::Loops(tile::tile)),
    Transformation("interchange LOOP LOOP", Kind::Loops(interchange::interchange)),
    Transformation("reverse LOOP", Kind::Loops(retime::reverse)),
    Transformation("skew LOOP LOOP [FACTOR]", Kind::Loops(retime::skew)),
    Transformation("shift LOOP AMOUNT", Kind::Loops(retime::shift)),
    Transformation("fuse LOOP LOOP", Kind::Loops(fuse::fuse)),
    Transformation("distribute LOOP [STATEMENT...]", Kind::Loops(distribute::distribute)),
    Transformation("split LOOP POINT", Kind::Loops(split::split)),
    Transformation("unroll LOOP COPIES", Kind::Loops(marks::unroll)),
    Transformation("unroll-and-jam LOOP COPIES", Kind::Loops(marks::jam)),
    Transformation("vectorize LOOP [LANES]", Kind::Loops(marks::vectorize)),
    Transformation("parallel LOOP", Kind::Loops(marks::parallel)),
    Transformation("privatize LOOP ARRAY", Kind::Loops(privatize::privatize)),
    Transformation("pack LOOP ARRAY", Kind::Loops(pack::pack)),
    Transformation("auto", Kind::Whole(auto::auto)),
    Transformation("cut-borders", Kind::Nests(orders::cut_borders)),
    Transformation("pivot LOOP LOOP [reversed]", Kind::Nests(orders::pivot)),
    Transformation("block LOOP STEPS", Kind::Nests(orders::block)),
    Transformation("save-rows LOOP", Kind::Nests(orders::save_rows)),
    Transformation("solve", Kind::Nests(orders::solve)),
    Transformation("order GROUP", Kind::Nests(layout::order)),
    Transformation("share GROUP.DEPTH [TILE]", Kind::Nests(layout::share)),
    Transformation("strips GROUP.DEPTH ROWS", Kind::Nests(layout::strips)),
    Transformation("panel GROUP.DEPTH LOOP WIDTH [packed]", Kind::Nests(layout::panel)),
    Transformation("time-tile GROUP.DEPTH SWEEPS SIDE...", Kind::Nests(layout::time_tile)),
    Transformation(
        "kernel GROUP [vector LOOP LANES] [jam LOOP COPIES] [inner LOOP] [unroll COPIES] \
         [tile LOOP SIZE]... [pack ARRAY]...",
        Kind::Nests(kernel::kernel),
    ),
    Transformation("interleave GROUP ROWS", Kind::Nests(kernel::interleave)),
    Transformation("threads LOOP LOOP SIZE [private ARRAY]...", Kind::Loops(threads::threads)),
    Transformation(
        "chunks LOOP LOOP SIZE sum ARRAY... [private ARRAY]...",
        Kind::Loops(threads::chunks),
    ),
    Transformation(
        "wavefront LOOP SIZE LOOP SIZE [slope N] [private ARRAY]...",
        Kind::Loops(threads::wavefront),
    ),
    Transformation("when CONDITION", Kind::Whole(versions::when)),
    Transformation("processor NAME", Kind::Whole(versions::processor)),
    Transformation("otherwise", Kind::Whole(versions::otherwise)),
];

impl Transformation {
    fn name(&self) -> &'static str {
        self.0.split(' ').next().unwrap_or_default()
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
        words.usage = transformation.0;
        Ok(Step { transformation, words })
    };
    words::split(script).into_iter().enumerate().map(step).collect()
}

impl Step<'_> {
    pub fn text(&self) -> &str {
        self.words.text()
    }

    pub fn usage(&self) -> &'static str {
        self.transformation.0
    }

    /// The steps on nests, and the search among them, take the order that they start from to be legal.
    pub fn needs_legal_order(&self, before: &Draft) -> bool {
        let reads_nests =
            matches!(self.transformation.1, Kind::Nests(_)) || self.transformation.name() == "auto";
        reads_nests && before.nests.is_none() && !before.is_original()
    }

    /// An error that points at the whole step.
    pub fn mistake(&self, cause: String) -> Error {
        self.words.mistake_in_step(cause)
    }

    pub fn apply<'a>(&self, before: &Draft<'a>) -> Result<Draft<'a>, Error> {
        let mut draft = Draft { automatic: Vec::new(), ..before.clone() };
        let mut words = self.words.clone();
        match self.transformation.1 {
            Kind::Loops(apply) => {
                draft.settle()?;
                // From the last, so that the numbers of the others stay as they are.
                for piece in (0..self.words.pieces(&draft.proposal)).rev() {
                    words = self.words.for_piece(piece);
                    apply(&mut draft, &mut words)?;
                    words.end()?;
                    tidy(&mut draft.proposal.order);
                }
            }
            Kind::Nests(apply) => {
                let cause = "this needs plain loop nests, with no tiles, pieces, marks or copies";
                apply(draft.nests()?.ok_or_else(|| self.mistake(cause.into()))?, &mut words)?;
            }
            Kind::Whole(apply) => apply(&mut draft, &mut words)?,
        }
        words.end()?;
        // These two have seen to the list themselves.
        if !["auto", "otherwise"].contains(&self.transformation.name()) {
            draft.steps.push(self.text().into());
        }
        Ok(draft)
    }
}
