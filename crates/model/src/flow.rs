//! Value-based dataflow: which write a read sees.
//!
//! Every write counts as one that happens. That is exact for a may-write too, if it is taken to
//! read its cell first and, when it does not write, to put the same value back.

use jscop_isl::{Map, Result, Set};

use crate::{AccessId, Execution};

#[derive(Clone, Debug)]
pub struct Sources {
    /// `{ reader -> writing instance }`, for each write that some reader sees.
    pub writes: Vec<(AccessId, Map)>,
    /// `{ reader -> cell }` where nothing has been written yet.
    pub unwritten: Map,
}

impl Execution<'_> {
    /// What an access with one cell an instance finds there. The readers are its instances.
    pub fn sources(&self, reader: AccessId) -> Result<Sources> {
        let mut earlier = Vec::new();
        for write in self.writes_to(self.access(reader).array) {
            earlier.push((write, self.succession(write, reader)?.reverse()));
        }
        self.latest(earlier, self.touches(reader))
    }

    /// What the cells hold in the end. The readers are the cells themselves.
    pub fn final_sources(&self, array: usize, cells: &Set) -> Result<Sources> {
        let writes = self
            .writes_to(array)
            .map(|write| (write, self.touches(write).reverse().intersect_domain(cells)));
        self.latest(writes.collect(), cells.identity())
    }

    /// Keeps, of the writes that come before each reader, the one that no other of them follows.
    fn latest(&self, mut earlier: Vec<(AccessId, Map)>, cells: Map) -> Result<Sources> {
        let mut nonempty = Vec::new();
        for (write, pairs) in earlier.drain(..) {
            if !pairs.is_empty()? {
                nonempty.push((write, pairs));
            }
        }
        let mut sources = Sources { writes: Vec::new(), unwritten: cells };
        for (write, pairs) in &nonempty {
            let readers = pairs.domain();
            sources.unwritten = sources
                .unwritten
                .subtract(&readers.map_to(&sources.unwritten.space().range().universe()));
            let mut surviving = pairs.clone();
            for (later, later_pairs) in &nonempty {
                let overwritten =
                    later_pairs.apply_range(&self.succession(*write, *later)?.reverse());
                surviving = surviving.subtract(&overwritten.coalesce());
            }
            if !surviving.is_empty()? {
                sources.writes.push((*write, surviving.coalesce()));
            }
        }
        Ok(sources)
    }
}
