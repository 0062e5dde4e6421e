//! Value-based dataflow: which write a read sees.
//!
//! Every write counts as one that happens. That is exact for a may-write too, if it is taken to
//! read its cell first and, when it does not write, to put the same value back.

use std::collections::BTreeMap;

use jscop_isl::{Map, Result, Set};

use crate::{AccessId, Execution};

#[derive(Clone, Debug)]
pub struct Sources {
    /// `{ reader -> writing instance }`, for each write that some reader sees.
    pub writes: Vec<(AccessId, Map)>,
    /// `{ reader -> cell }` where nothing has been written yet.
    pub unwritten: Map,
}

/// `{ reader -> writing instance }` by write.
type Writes = BTreeMap<AccessId, Map>;

fn add(writes: &mut Writes, write: AccessId, pairs: Map) {
    writes.entry(write).and_modify(|known| *known = known.union(&pairs)).or_insert(pairs);
}

impl Execution<'_> {
    /// What an access with one cell an instance finds there. The readers are its instances.
    pub fn sources(&self, reader: AccessId) -> Result<Sources> {
        let mut by_parting = BTreeMap::<_, Writes>::new();
        for write in self.writes_to(self.access(reader).array) {
            for (parting, pairs) in self.partings(write, reader, 0)? {
                add(by_parting.entry(parting).or_default(), write, pairs.reverse());
            }
        }
        let recent_first = by_parting.into_iter().rev();
        self.latest(
            recent_first.map(|(parting, writes)| (parting.step, writes)),
            self.touches(reader),
        )
    }

    /// What the cells hold in the end. The readers are the cells themselves.
    pub fn final_sources(&self, array: usize, cells: &Set) -> Result<Sources> {
        let writes = self.writes_to(array).map(|write| (write, self.touches(write).reverse()));
        self.latest([(0, writes.collect())], cells.identity())
    }

    /// Gives each reader the last write of the first group that has one for it. A reader's writes
    /// in one group agree on the given number of steps, and all follow those of later groups.
    fn latest(
        &self,
        groups: impl IntoIterator<Item = (usize, Writes)>,
        cells: Map,
    ) -> Result<Sources> {
        let (mut seen, mut open) = (Writes::new(), cells.domain());
        for (shared, group) in groups {
            let mut rivals = Vec::new();
            for (write, pairs) in group {
                let pairs = pairs.intersect_domain(&open);
                if !pairs.is_empty()? {
                    rivals.push((write, pairs));
                }
            }
            for (write, pairs) in &rivals {
                let mut surviving = pairs.clone();
                for (later, later_pairs) in &rivals {
                    let overwrites = self.succession_from(*write, *later, shared)?.reverse();
                    surviving =
                        surviving.subtract(&later_pairs.apply_range(&overwrites).coalesce());
                }
                if !surviving.is_empty()? {
                    add(&mut seen, *write, surviving);
                }
                open = open.subtract(&pairs.domain()).coalesce();
            }
            if open.is_empty()? {
                break;
            }
        }
        let writes = seen.into_iter().map(|(write, pairs)| (write, pairs.coalesce())).collect();
        Ok(Sources { writes, unwritten: cells.intersect_domain(&open) })
    }
}
