//! `kernel`: statements that share all their loops get those to themselves, with lanes, copies, tiles
//! and packed operands. `kernel S vector S.1 16 jam S.0 4 tile S.2 256`:
//!
//! ```text
//! for i, j, k:                          for kk in tiles of 256
//!   c[i][j] += a[i][k] * b[k][j]   =>     for i in groups of 4 copies
//!                                           for j in groups of 16 lanes
//!                                             for k in tile kk: c[i][j] += a[i][k] * b[k][j]
//! ```
//!
//! `interleave`: where no loop is parallel, several rows run side by side, each a little behind the last.
//!
//! ```text
//! for i, j:                                   for i in groups of 4 copies
//!   a[i][j] = a[i - 1][j] + a[i][j - 1]  =>     for t: j = t - i; a[i][j] = a[i - 1][j] + a[i][j - 1]
//! ```

use jscop_model::{Error, Mark};

use crate::copies::pack::packing;
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;
use crate::script::draft::Nests;
use crate::script::words::{MAX_TILE, Words};

pub(in crate::script) fn kernel(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    arrange(nests, words, |problem, members, group, words| {
        Reader { problem, member: members[0], group, words }.shape()
    })
}

pub(in crate::script) fn interleave(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    arrange(nests, words, |problem, members, group, words| {
        let copies = words.number("a number of rows", 2..=Mark::MAX_COPIES)?;
        group.skew = problem.skew(members, group);
        let cause = "the last two loops must both carry dependences, which reach only a short way";
        group.interleaved(copies).ok_or_else(|| words.mistake_in_step(cause))
    })
}

fn arrange(
    nests: &mut Nests,
    words: &mut Words,
    read: impl Fn(&Problem, &[usize], &mut Group, &mut Words) -> Result<Shape, Error>,
) -> Result<(), Error> {
    let problem = nests.problem.clone();
    let members = words.group(&problem)?;
    if !problem.is_perfect(&members) {
        return Err(words.mistake("these statements do not share all their loops"));
    }
    nests.arrange(&members, words, |own, around, words| {
        let mut group = problem.group(own, around);
        let shape = read(&problem, own, &mut group, words)?;
        Ok(Arrangement::kernel(own, group, shape))
    })
}

struct Reader<'a, 'b> {
    problem: &'a Problem,
    member: usize,
    group: &'a Group,
    words: &'a mut Words<'b>,
}

impl Reader<'_, '_> {
    fn shape(&mut self) -> Result<Shape, Error> {
        let vector = self.together("vector", 1, Mark::MAX_LANES)?;
        let jam = self.together("jam", 2, Mark::MAX_COPIES)?;
        let [across, down] = [vector, jam].map(|own| own.map(|(depth, _)| depth));
        if across == down {
            let is_plain = across.is_none();
            let mistake =
                || self.words.mistake_in_step("one loop cannot have both lanes and copies");
            return if is_plain { Ok(self.group.unmarked()) } else { Err(mistake()) };
        }
        let mut inner = self.group.sequential();
        inner.retain(|depth| ![across, down].contains(&Some(*depth)));
        if self.words.takes("inner") {
            let first = if self.words.takes("none") { usize::MAX } else { self.own_loop()? };
            inner.retain(|depth| *depth >= first);
        }
        let mut shape = Shape { vector, jam, ..self.group.loops_around(across, down, &inner) };
        if self.words.takes("unroll") {
            shape.unroll = Some(self.words.number("a number of copies", 2..=Mark::MAX_COPIES)?);
        }
        while self.words.takes("tile") {
            let tile = match Some(self.own_loop()?) {
                depth if depth == across => &mut shape.vector_tile,
                depth if depth == down => &mut shape.jam_tile,
                depth if depth == inner.first().copied() => &mut shape.inner_tile,
                _ => {
                    let cause =
                        "only the vector loop, the jammed one and the first inner one have tiles";
                    return Err(self.words.mistake(cause));
                }
            };
            *tile = Some(self.words.number("a tile size", 1..=MAX_TILE)?);
        }
        while self.words.takes("pack") {
            shape.packed.push(self.operand(&shape)?);
        }
        Ok(shape)
    }

    fn together(
        &mut self,
        word: &str,
        least: u32,
        most: u32,
    ) -> Result<Option<(usize, u32)>, Error> {
        if !self.words.takes(word) {
            return Ok(None);
        }
        Ok(Some((self.own_loop()?, self.words.number("a number of iterations", least..=most)?)))
    }

    fn own_loop(&mut self) -> Result<usize, Error> {
        let depth = self.words.loop_around(self.problem, self.member)?;
        if self.group.own.contains(&depth) {
            return Ok(depth);
        }
        Err(self.words.mistake("this loop is shared; give its `share` a tile"))
    }

    /// `ARRAY`, or `ARRAY/2` for the second cell of it that is read: its position in the patterns.
    fn operand(&mut self, shape: &Shape) -> Result<usize, Error> {
        let Self { problem, group, words, .. } = self;
        let word = words.word("an array")?;
        let numbered = word
            .rsplit_once('/')
            .and_then(|(name, number)| Some((name, number.parse::<usize>().ok()?.checked_sub(1)?)));
        let (name, number) = numbered.unwrap_or((word, 0));
        let position = group.reads_of(words.array_named(name, problem.scop.arrays())?).nth(number);
        let position = position.ok_or_else(|| words.mistake("the kernel has no such read"))?;
        let pattern = &group.patterns[position];
        let is_sure = pattern.must && pattern.subscripts.is_some() && !group.changes(pattern);
        if !is_sure || !group.may_pack || shape.packed.contains(&position) {
            return Err(
                words.mistake("only cells that are sure to be read, and stay the same, are packed")
            );
        }
        let cause =
            "it must move with the lanes or the copies, and each loop that moves it needs a tile";
        packing(group, shape, pattern).map(|_| position).ok_or_else(|| words.mistake(cause))
    }
}
