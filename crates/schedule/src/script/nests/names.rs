//! The names of members and of their loops, and the place in an arrangement that they point to.

use itertools::Itertools;
use jscop_model::Error;

use crate::layout::around::Around;
use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;
use crate::script::draft::Nests;
use crate::script::words::{Words, listed};

impl Words<'_> {
    /// Statements with commas between them.
    pub(super) fn group(&mut self, problem: &Problem) -> Result<Vec<usize>, Error> {
        let word = self.word("a statement")?;
        self.members_named(word, problem)
    }

    fn members_named(&self, names: &str, problem: &Problem) -> Result<Vec<usize>, Error> {
        let all = || (0..problem.skeleton.members.len()).map(|member| problem.name(member));
        let member = |name| {
            all().position(|known| known == name).ok_or_else(|| {
                self.mistake(format!("there is no statement `{name}`; there are {}", listed(all())))
            })
        };
        let members: Vec<_> = names.split(',').map(member).try_collect()?;
        if members.iter().all_unique() {
            Ok(members)
        } else {
            Err(self.mistake("a name stands twice"))
        }
    }

    /// `GROUP.DEPTH`: the members in the order of the text, and the depth.
    pub(super) fn group_loop(&mut self, problem: &Problem) -> Result<(Vec<usize>, usize), Error> {
        let word = self.word("a loop")?;
        let parts =
            word.rsplit_once('.').and_then(|(names, depth)| Some((names, depth.parse().ok()?)));
        let (names, depth) = parts.ok_or_else(|| {
            self.mistake(format!("`{word}` is not a loop: a statement and a depth, such as `S0.1`"))
        })?;
        let members = self.members_named(names, problem)?.into_iter().sorted().collect_vec();
        match members.iter().find(|member| problem.member(**member).loops.len() <= depth) {
            Some(member) => {
                let (name, count) = (problem.name(*member), problem.member(*member).loops.len());
                Err(self.mistake(format!(
                    "there is no loop `{word}`; {name} is in {count} plain loops"
                )))
            }
            None => Ok((members, depth)),
        }
    }

    /// The depth of a loop around `member`.
    pub(super) fn loop_around(&mut self, problem: &Problem, member: usize) -> Result<usize, Error> {
        let (named, depth) = self.group_loop(problem)?;
        if problem.share_loop(&[&[member], &named[..]].concat(), depth) {
            return Ok(depth);
        }
        Err(self.mistake(format!("this loop is not around {}", problem.name(member))))
    }
}

impl Nests {
    /// Has `make` arrange the members, which it gets in the order in which they run. Their
    /// neighbours stay open, in loops of their own.
    pub(super) fn arrange(
        &mut self,
        members: &[usize],
        words: &mut Words,
        mut make: impl FnMut(&[usize], &Around, &mut Words) -> Result<Arrangement, Error>,
    ) -> Result<(), Error> {
        let mut is_found = false;
        let mut arrange = |open: &[usize], around: &Around| {
            let is_them = |run: &[usize]| run.iter().all(|member| members.contains(member));
            let Some(start) = open.windows(members.len()).position(is_them) else {
                return Ok::<_, Error>(Arrangement::Open(open.to_vec()));
            };
            is_found = true;
            let (before, rest) = open.split_at(start);
            let (own, after) = rest.split_at(members.len());
            let made = make(own, around, words)?;
            let [before, after] = [before, after].map(|run| Arrangement::Open(run.to_vec()));
            Ok(Arrangement::Sequence(vec![before, made, after]))
        };
        self.arrangement = self.arrangement.map_open(&Around::default(), &mut arrange)?;
        let cause = "these statements must run one after another, in the same loops and strips, and \
            be in no kernel yet; `order` can bring them together";
        if is_found { Ok(()) } else { Err(words.mistake_in_step(cause)) }
    }
}
