//! Swarm testing: each program has a few features, and much of each.
//!
//! A fault mostly needs several rare forms at once. If every form were always equally rare, they
//! would hardly ever meet.

use super::dice::Dice;
use super::options::Options;

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    /// Calls of the math library, with and without a test of the argument.
    Math,
    /// Every math call could set `errno`, but for the test of its argument.
    Guards,
    /// Constant trip counts, and counters in floating-point arithmetic.
    Counters,
    Division,
    /// Branches on data, and temporaries that are used on both sides of them.
    Branches,
    Pragmas,
    /// Error exits, and bounds that are loaded only after them.
    Exits,
    /// Tables of rows that are stored to and take turns.
    Tables,
    /// An array with subscripts from data.
    Scatter,
    /// `errno` as an array.
    Errno,
    /// A `const` function whose value depends on the thread.
    Threads,
}

pub fn choose(dice: &mut Dice, options: &Options) -> Vec<Feature> {
    use Feature::*;
    let mut features = Vec::new();
    // Some come with another, without which they would be harmless.
    let groups: [(&[_], _, _); 11] = [
        (&[Math], 12, true),
        (&[Guards, Math], 7, options.sets_errno),
        (&[Counters], if options.sets_errno { 12 } else { 5 }, true),
        (&[Division], 14, true),
        (&[Branches], 20, true),
        (&[Pragmas, Branches], 12, true),
        (&[Exits], 20, true),
        (&[Tables], 14, true),
        (&[Scatter], 14, true),
        (&[Errno, Math], 9, options.sets_errno),
        (&[Threads], 4, options.is_parallel),
    ];
    for (group, rarity, is_possible) in groups {
        if dice.one_in(rarity) && is_possible {
            features.extend(group);
        }
    }
    features
}
