//! Collects the parts that statements are cut into, each with its seat.

use jscop_isl::{Id, Result, Set};
use jscop_model::{Part, Scop, Split};

use crate::nests::skeleton::Seat;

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
        pieces: impl IntoIterator<Item = (Vec<usize>, Set)>,
    ) -> Result<()> {
        let (whole, first) = (&self.scop.statements()[seat.statement], self.seats.len());
        for (sides, piece) in pieces {
            let domain = whole.domain.intersect(&piece);
            if domain.is_empty()? {
                continue;
            }
            let (name, statement) = match self.seats.len() - first {
                0 => (whole.name.clone(), seat.statement),
                number => (format!("{}_part{number}", whole.name), self.count),
            };
            self.count += usize::from(statement == self.count);
            let domain = domain.coalesce().remove_redundancies().with_tuple(&Id::new(&name));
            self.parts.push(Part { whole: seat.statement, domain });
            self.seats.push(Seat { statement, sides, ..seat.clone() });
        }
        if self.seats.len() == first {
            self.seats.push(seat);
        }
        Ok(())
    }

    /// `None` if there are no new parts, or too many.
    pub fn finish(self) -> Option<(Split, Vec<Seat>)> {
        let is_cut = self.count > self.scop.statements().len();
        (is_cut && self.parts.len() <= MAX_PARTS)
            .then(|| (self.scop.split(&self.parts), self.seats))
    }
}
