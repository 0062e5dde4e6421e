//! Reads what programs that were built with `--profile-generate` have recorded.
//!
//! The file has a line of JSON for each loop that a process ran. Lines of one loop add up, so runs and
//! processes merge by appending.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use itertools::Itertools;
use jscop_schema::{MAX_FILE_BYTES, Profile, RecordedSizes, without_byte_order_mark};
use serde::{Deserialize, Serialize};

use crate::input::read_bounded;

/// Of the time of the costliest loop.
const LEAST_HOT_SHARE: f64 = 0.003;

/// What the compiler knows of a loop. The program adds the rest of its line.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    /// The source's name, without its folder.
    pub file: String,
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// `None` for a loop that is no SCoP.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The names for each list of `values`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
}

#[derive(Deserialize)]
struct Line {
    site: Site,
    calls: u64,
    cycles: u64,
    #[serde(default)]
    sizes: Vec<Sizes>,
    /// How many were taken, and how many there were.
    #[serde(default)]
    branches: [u64; 2],
    #[serde(default)]
    failed: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Sizes {
    values: Vec<i64>,
    cycles: u64,
}

#[derive(Default)]
struct Totals {
    calls: f64,
    cycles: f64,
    sizes: BTreeMap<BTreeMap<String, i64>, f64>,
    branches: [f64; 2],
    failed: BTreeMap<String, f64>,
}

/// Each of a function's loops, by its fingerprint or else its line.
type Loops = BTreeMap<Result<String, Option<u32>>, Totals>;

pub struct Recording {
    /// By file and name.
    functions: BTreeMap<(String, String), Loops>,
    most_cycles: f64,
}

/// What a recording has for one function.
pub struct Recorded<'a> {
    loops: Option<&'a Loops>,
    most_cycles: f64,
}

impl Recording {
    /// The error names the file and the line.
    pub fn read(path: &Path) -> Result<Self, String> {
        let name = path.display();
        let bytes =
            File::open(path).and_then(read_bounded).map_err(|error| format!("{name}: {error}"))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(format!("{name}: it is over the limit of {MAX_FILE_BYTES} bytes"));
        }
        let mut functions = BTreeMap::<_, Loops>::new();
        for line in
            serde_json::Deserializer::from_slice(without_byte_order_mark(&bytes)).into_iter()
        {
            let line: Line = line.map_err(|error| format!("{name}: {error}"))?;
            let Site { file, function, line: number, fingerprint, .. } = line.site.clone();
            let loops = functions.entry((file, function)).or_default();
            loops.entry(fingerprint.ok_or(number)).or_default().add(line);
        }
        let all = functions.values().flat_map(BTreeMap::values).map(|totals| totals.cycles);
        let most_cycles = all.reduce(f64::max).ok_or_else(|| format!("{name}: it has no run"))?;
        Ok(Self { functions, most_cycles: most_cycles.max(1.0) })
    }

    pub fn of(&self, site: &Site) -> Recorded<'_> {
        let loops = self.functions.get(&(site.file.clone(), site.function.clone()));
        Recorded { loops, most_cycles: self.most_cycles }
    }
}

impl Totals {
    fn add(&mut self, Line { site, calls, cycles, sizes, branches, failed }: Line) {
        self.calls += calls as f64;
        self.cycles += cycles as f64;
        for Sizes { values, cycles } in sizes {
            let named = site.parameters.iter().cloned().zip(values).collect();
            *self.sizes.entry(named).or_default() += cycles as f64;
        }
        self.branches = [0, 1].map(|which| self.branches[which] + branches[which] as f64);
        for (check, count) in failed {
            *self.failed.entry(check).or_default() += count as f64;
        }
    }
}

pub fn is_hot(share: f64) -> bool {
    share >= LEAST_HOT_SHARE
}

impl Recorded<'_> {
    /// Of the time of the program's costliest loop, for the function's own costliest.
    pub fn share(&self) -> f64 {
        let each = self.loops.into_iter().flat_map(BTreeMap::values).map(|totals| totals.cycles);
        each.fold(0.0, f64::max) / self.most_cycles
    }

    /// Whether it has a SCoP that is none of these.
    pub fn is_stale(&self, fingerprints: &[String]) -> bool {
        let mut recorded = self.loops.into_iter().flat_map(BTreeMap::keys).flatten();
        recorded.any(|own| !fingerprints.contains(own))
    }

    /// `None` if that SCoP never ran.
    pub fn profile(&self, fingerprint: &str) -> Option<Profile> {
        let Totals { calls, cycles, sizes, branches, failed } =
            self.loops?.get(&Ok(fingerprint.into()))?;
        let sizes = sizes.iter().sorted_by(|a, b| b.1.total_cmp(a.1));
        let with_share = |(values, own): (&BTreeMap<_, _>, &f64)| RecordedSizes {
            values: values.clone(),
            share: own / cycles.max(1.0),
        };
        Some(Profile {
            share: cycles / self.most_cycles,
            sizes: sizes.map(with_share).collect(),
            taken: (branches[1] > 0.0).then(|| branches[0] / branches[1]),
            failed: failed
                .iter()
                .map(|(check, count)| (check.clone(), count / calls.max(*count)))
                .collect(),
        })
    }
}
