//! The words of one step, read as loops, numbers and arrays, with errors that point at them.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Map, Parse};
use jscop_model::{Array, Error, Proposal};
use jscop_schema::Invalid;

use crate::tree::Loop;

pub(super) const MAX_TILE: u32 = 1 << 24;
/// How many names an error lists.
const MAX_LISTED: usize = 12;

/// As Unicode has them. CR LF is one.
const LINE_ENDS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Scripts get joined, so each line may begin with a file's byte order mark.
fn lines(script: &str) -> impl Iterator<Item = &str> {
    let lines = script.split("\r\n").flat_map(|part| part.split(LINE_ENDS));
    lines.map(|line| line.trim_start_matches(BYTE_ORDER_MARK))
}

/// Where the words of each step are. A `#` begins a comment.
pub(super) fn split(script: &str) -> Vec<Vec<Range<usize>>> {
    let place = |word: &str| {
        let start = word.as_ptr().addr() - script.as_ptr().addr();
        start..start + word.len()
    };
    let code = lines(script).filter_map(|line| line.split('#').next());
    let steps = code.flat_map(|line| line.split(';'));
    let words = steps.map(|step| step.split_whitespace().map(place).collect_vec());
    words.filter(|words| !words.is_empty()).collect()
}

#[derive(Clone)]
pub(super) struct Words<'a> {
    script: &'a str,
    /// There is at least one.
    places: Vec<Range<usize>>,
    read: usize,
    /// Which of the loops that the first name stands for is meant this time.
    piece: usize,
    pub usage: &'static str,
}

impl<'a> Words<'a> {
    pub fn new(script: &'a str, places: Vec<Range<usize>>) -> Self {
        Self { script, places, read: 0, piece: 0, usage: "" }
    }

    fn step(&self) -> Range<usize> {
        self.places[0].start..self.places[self.places.len() - 1].end
    }

    pub fn text(&self) -> &'a str {
        &self.script[self.step()]
    }

    /// An error that points at the word that was read last.
    pub fn mistake(&self, cause: impl Into<String>) -> Error {
        self.pointing(self.places[self.read - 1].clone(), cause.into())
    }

    pub fn mistake_in_step(&self, cause: impl Into<String>) -> Error {
        self.pointing(self.step(), cause.into())
    }

    fn pointing(&self, place: Range<usize>, cause: String) -> Error {
        let width = |range: Range<usize>| self.script[range].chars().count();
        let before = lines(&self.script[..place.start]).collect_vec();
        let (line, column) = (before.len(), 1 + before[before.len() - 1].chars().count());
        let step = self.text().replace(|c: char| c.is_control(), " ");
        let (indent, marks) =
            (" ".repeat(width(self.step().start..place.start)), "^".repeat(width(place)));
        let place = format!("script line {line} column {column}");
        Invalid::new(place, format!("{cause}\n    {step}\n    {indent}{marks}")).into()
    }

    pub fn has_more(&self) -> bool {
        self.read < self.places.len()
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str, Error> {
        let Some(place) = self.places.get(self.read) else {
            return Err(self.mistake_in_step(format!("{what} is missing; write `{}`", self.usage)));
        };
        self.read += 1;
        Ok(&self.script[place.clone()])
    }

    pub fn is_next(&self, word: &str) -> bool {
        self.places.get(self.read).is_some_and(|place| self.script[place.clone()] == *word)
    }

    /// Reads the word if it is next.
    pub fn takes(&mut self, word: &str) -> bool {
        let is_next = self.is_next(word);
        self.read += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, word: &str) -> Result<(), Error> {
        let missing = format!("`{word}` is missing; write `{}`", self.usage);
        if self.takes(word) { Ok(()) } else { Err(self.mistake_in_step(missing)) }
    }

    /// All that is left of the step.
    pub fn rest(&mut self, what: &str) -> Result<&'a str, Error> {
        self.word(what)?;
        let start = self.places[self.read - 1].start;
        self.read = self.places.len();
        Ok(&self.script[start..self.step().end])
    }

    pub fn end(&mut self) -> Result<(), Error> {
        if !self.has_more() {
            return Ok(());
        }
        let word = self.word("")?;
        Err(self.mistake(format!("`{word}` is one word too many; write `{}`", self.usage)))
    }

    pub fn number<T>(&mut self, what: &str, range: RangeInclusive<T>) -> Result<T, Error>
    where
        T: std::str::FromStr + std::fmt::Display + PartialOrd,
    {
        let (word, least, most) = (self.word(what)?, range.start(), range.end());
        word.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            self.mistake(format!("`{word}` is not {what}: a number from {least} to {most}"))
        })
    }

    /// An affine function of the parameters, rounded down.
    pub fn amount(&mut self, what: &str, proposal: &Proposal) -> Result<Expr, Error> {
        let word = self.word(what)?;
        let parameters = proposal.context.space().parameter_names()?;
        if word.chars().all(|c| c.is_ascii_alphanumeric() || "_+-*/()".contains(c)) {
            let text = format!("[{}] -> {{ [] -> [floor({word})] }}", parameters.join(", "));
            if let Ok(function) = Map::parse(&text)?
                && let [amount] = Expr::from_map(&function)?.as_slice()
            {
                return Ok(amount.clone());
            }
        }
        let known = listed(parameters.iter().map(String::as_str));
        Err(self.mistake(format!(
            "`{word}` is not {what}: a number, or affine in the parameters ({known})"
        )))
    }

    /// By its name in the file, or else in the source.
    pub fn array(&mut self, proposal: &Proposal) -> Result<usize, Error> {
        let word = self.word("an array")?;
        self.array_named(word, &proposal.arrays)
    }

    pub fn array_named(&self, word: &str, arrays: &[Array]) -> Result<usize, Error> {
        let found = arrays.iter().position(|array| array.name == word);
        found.or_else(|| arrays.iter().position(|array| array.source_name() == word)).ok_or_else(
            || {
                let known = listed(arrays.iter().map(|array| array.name.as_str()));
                self.mistake(format!("there is no array `{word}`; there are {known}"))
            },
        )
    }

    pub fn statement(&mut self, proposal: &Proposal) -> Result<usize, Error> {
        let word = self.word("a statement")?;
        self.statement_named(word, proposal)
    }

    fn statement_named(&self, name: &str, proposal: &Proposal) -> Result<usize, Error> {
        let names = || proposal.statements.iter().map(|statement| statement.name.as_str());
        names().position(|known| known == name).ok_or_else(|| {
            self.mistake(format!("there is no statement `{name}`; there are {}", listed(names())))
        })
    }

    /// The loops that `STATEMENT.DEPTH` or `STATEMENT.DEPTH/PIECE` stands for: at least one.
    fn loops(&mut self, proposal: &Proposal) -> Result<Vec<Loop>, Error> {
        let word = self.word("a loop")?;
        let read = || {
            let (name, place) = word.rsplit_once('.')?;
            let (depth, piece) = match place.split_once('/') {
                Some((depth, piece)) => (depth, Some(piece.parse::<usize>().ok()?.checked_sub(1)?)),
                None => (place, None),
            };
            Some((name, depth.parse::<usize>().ok()?, piece))
        };
        let (name, depth, piece) = read().ok_or_else(|| {
            self.mistake(format!("`{word}` is not a loop: a statement and a depth, such as `S0.1`"))
        })?;
        let statement = self.statement_named(name, proposal)?;
        let all = Loop::all_around(&proposal.order, statement, depth);
        let chosen = match piece {
            Some(piece) => all.get(piece).cloned().into_iter().collect(),
            None => all.clone(),
        };
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let own = proposal.order.leaves().into_iter().filter(|leaf| leaf.statement == statement);
        let there = match (all.len(), own.map(|leaf| leaf.times.len()).max().unwrap_or(0)) {
            (0, 0) => format!("{name} is in no loop"),
            (0, count) => format!("the innermost loop of {name} is `{name}.{}`", count - 1),
            (count, _) => format!("the last piece is `{name}.{depth}/{count}`"),
        };
        Err(self.mistake(format!("there is no loop `{word}`; {there}")))
    }

    /// How many loops the next word stands for; one if it is no loop.
    pub fn pieces(&self, proposal: &Proposal) -> usize {
        self.clone().loops(proposal).map_or(1, |loops| loops.len())
    }

    pub fn for_piece(&self, piece: usize) -> Self {
        Self { piece, ..self.clone() }
    }

    pub fn first_loop(&mut self, proposal: &Proposal) -> Result<Loop, Error> {
        let mut loops = self.loops(proposal)?;
        Ok(loops.swap_remove(self.piece.min(loops.len() - 1)))
    }

    /// The one loop of its name that `fits`; if there is none, `otherwise` is the cause.
    pub fn second_loop(
        &mut self,
        proposal: &Proposal,
        fits: impl Fn(&Loop) -> bool,
        otherwise: &str,
    ) -> Result<Loop, Error> {
        match self.loops(proposal)?.into_iter().filter(fits).at_most_one() {
            Ok(found) => found.ok_or_else(|| self.mistake(otherwise)),
            Err(_) => Err(self.mistake("this loop is in pieces; add `/1`, `/2` or so to name one")),
        }
    }

    /// Two loops of one nest, in either order: the outer one, and the inner one.
    pub fn nested_loops(&mut self, proposal: &Proposal) -> Result<[Loop; 2], Error> {
        let first = self.first_loop(proposal)?;
        let is_nested = |other: &Loop| first.encloses(other) || other.encloses(&first);
        let second = self.second_loop(proposal, is_nested, "one loop must be inside the other")?;
        Ok(if first.encloses(&second) { [first, second] } else { [second, first] })
    }
}

pub(super) fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown = names.by_ref().take(MAX_LISTED).join(", ");
    match names.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}
