//! Delays groups of statements by constants, so that no dependence between them goes back.

use std::collections::BTreeMap;

use crate::nests::edges::Advance;

/// Dependences between two groups, each known by one of its members.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub from: usize,
    pub to: usize,
    pub advance: Advance,
}

#[derive(Default)]
pub(crate) struct Shifts(BTreeMap<usize, i128>);

impl Shifts {
    /// The least ones, as longest paths. `None` if the gaps of some cycle add up to a step back.
    pub fn find(gaps: &[Gap]) -> Option<Self> {
        let mut shifts = Self::default();
        for _ in 0..=gaps.len() {
            let mut is_settled = true;
            for gap in gaps {
                let lack = -shifts.slack(gap)?;
                if lack > 0 {
                    *shifts.0.entry(gap.to).or_default() += lack;
                    is_settled = false;
                }
            }
            if is_settled {
                return Some(shifts);
            }
        }
        None
    }

    pub fn of(&self, group: usize) -> i128 {
        self.0.get(&group).copied().unwrap_or(0)
    }

    /// The least advance once both ends are shifted.
    pub fn slack(&self, gap: &Gap) -> Option<i128> {
        match gap.advance {
            Advance::Unbounded => None,
            Advance::AtLeast(least) => Some(least + self.of(gap.to) - self.of(gap.from)),
            Advance::NoPairs => Some(i128::MAX),
        }
    }
}
