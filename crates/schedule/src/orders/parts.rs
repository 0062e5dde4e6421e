//! Collects the parts that statements are cut into, each with its seat.

use jscop_isl::{Id, Result, Set};
use jscop_model::{Part, Scop, Split};

use crate::nests::skeleton::{Seat, Side};

/// Each part adds to the time of every later step.
const MAX_PARTS: usize = 14;

pub(crate) struct Parts<'a> {
    scop: &'a Scop,
    parts: Vec<Part>,
    seats: Vec<Seat>,
    /// How many statements there are by now.
    count: usize,
}

impl<'a> Parts<'a> {
    pub fn new(scop: &'a Scop) -> Self {
        Self { scop, parts: Vec::new(), seats: Vec::new(), count: scop.statements().len() }
    }

    /// Seats the next statement. `pieces` gives the sides of each part, and what its instances meet.
    /// With none, the statement stays whole.
    pub fn add(
        &mut self,
        seat: Seat,
        pieces: impl IntoIterator<Item = (Vec<Side>, Set)>,
    ) -> Result<()> {
        let (whole, first) = (&self.scop.statements()[seat.statement], self.seats.len());
        for (sides, piece) in pieces {
            let domain = whole.domain.intersect(&piece);
            if domain.is_empty()? {
                continue;
            }
            let (name, statement) = match self.seats.len() - first {
                0 => (whole.name.clone(), seat.statement),
                _ => (self.unused_name(&whole.name), self.count),
            };
            self.count += usize::from(statement == self.count);
            let domain = domain.coalesce().remove_redundancies().with_tuple(&Id::new(&name));
            self.parts.push(Part { whole: seat.statement, domain });
            self.seats.push(Seat {
                statement,
                sides: [&seat.sides[..], &sides].concat(),
                ..seat.clone()
            });
        }
        if self.seats.len() == first {
            self.seats.push(seat);
        }
        Ok(())
    }

    fn unused_name(&self, whole: &str) -> String {
        let is_free = |name: &String| {
            self.scop.statements().iter().all(|other| other.name != *name)
                && self.parts.iter().all(|other| other.domain.tuple_name().as_ref() != Some(name))
        };
        (1..)
            .map(|number| format!("{whole}_part{number}"))
            .find(is_free)
            .expect("numbers never end")
    }

    /// `None` if there are no new parts, or too many.
    pub fn finish(self) -> Option<(Split, Vec<Seat>)> {
        let is_cut = self.count > self.scop.statements().len() && !self.scop.is_stock();
        (is_cut && self.parts.len() <= MAX_PARTS)
            .then(|| (self.scop.split(&self.parts), self.seats))
    }
}
