//! The JSCoP file: stock Polly's keys first, then ours.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;
/// How many entries `versions` may have.
pub const MAX_VERSIONS: usize = 12;

/// Keys that we do not know, kept for the tool that wrote them.
type Unknown = serde_json::Map<String, serde_json::Value>;

fn is_false(value: &bool) -> bool {
    !value
}

/// One static control part: loops with affine bounds and subscripts, and an order to run them in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Jscop {
    #[serde(default)]
    pub name: String,
    /// The parameter values for which the model holds, as an isl set.
    pub context: String,
    /// `file:first-last` in the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// If absent, the arrays are the original's, or are inferred from the accesses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrays: Option<Vec<Array>>,
    pub statements: Vec<Statement>,

    /// The format version. Stock Polly's files have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// Identifies the code that the file was exported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scalars: Vec<Scalar>,
    /// What the program checks at run time before it enters the new loops.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<Assumption>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// What runs of the program have shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// The processors with wider vectors than the target's that `versions` may be for, widest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processors: Vec<Processor>,
    /// The schedule is compiled for this processor, and runs only where the program finds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub processor: Option<Processor>,
    /// The parameter values for which the schedule is checked and run, as an isl set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// The order as an isl schedule tree, with marks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sched_tree: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digests: Option<Digests>,
    /// Whole files with schedules for special cases. The first whose `when` holds runs in this one's place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_VERSIONS))]
    pub versions: Vec<Jscop>,
    /// How the order was made, so that it can be made again for a model that has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Recipe>,
    /// What `tune` tried, for people to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuned_by: Option<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Jscop {
    /// The steps that lead from the exported order to this file's, if they are known.
    pub fn script(&self) -> Option<&str> {
        self.recipe.as_ref().map(|recipe| recipe.steps.as_deref().unwrap_or(&recipe.script))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Array {
    pub name: String,
    /// One for each dimension. The first of a program's own array is `*`.
    pub sizes: Vec<String>,
    /// The element type, as LLVM names it.
    #[serde(rename = "type")]
    pub element: String,
    /// The name in the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Nothing reads the array after the region.
    #[serde(default, skip_serializing_if = "is_false")]
    pub temporary: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// An array with no dimensions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scalar {
    pub name: String,
    #[serde(rename = "type")]
    pub element: String,
    /// The name in the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Nothing reads the scalar after the region.
    #[serde(default, skip_serializing_if = "is_false")]
    pub temporary: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Statement {
    pub name: String,
    /// The instances that run, as an isl set.
    pub domain: String,
    /// From instance to timestamp, as an isl map. It may be absent if `schedTree` is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// In the order in which one instance makes them.
    pub accesses: Vec<Access>,
    /// An added statement that moves a value: one read, then one write.
    #[serde(default, skip_serializing_if = "is_false")]
    pub copy: bool,
    /// An added statement that takes over some instances of the original's statement of this name.
    #[serde(default, rename = "partOf", skip_serializing_if = "Option::is_none")]
    pub part_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reduction: Option<Reduction>,
    /// How many of each LLVM operation one instance does; `call` counts the calls of functions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub operations: BTreeMap<String, u32>,
    /// Those of them that only some data asks for; `branch` counts the accesses under such a test.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub guarded: BTreeMap<String, u32>,
    /// Those of them that an earlier statement in the same loops does too.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub repeated: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Statement {
    /// Whether it is a scheduler's, and not one of the original's.
    pub fn is_added(&self) -> bool {
        self.copy || self.part_of.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    pub kind: AccessKind,
    /// From instance to cell, as an isl map.
    pub relation: String,
    /// Every instance certainly makes the access. Otherwise it only may.
    #[serde(default, skip_serializing_if = "is_false")]
    pub must: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AccessKind {
    Read,
    Write,
}

/// The statement updates a cell with an operator whose applications may be reordered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reduction {
    /// As LLVM names it: `add`, `fadd`, `smax`, and so on.
    pub operator: String,
    /// The position in `accesses` of the read of the old value.
    pub read: usize,
    /// The position in `accesses` of the write of the new value.
    pub write: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    pub name: String,
    /// The value in the source's terms.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// What must hold, for people to read.
    pub condition: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AssumptionKind {
    /// A loop that the compiler guarded against being empty runs.
    LoopRuns,
    /// A loop ends.
    Finite,
    /// A branch to an error, or to a call that no SCoP can hold, is not taken.
    NoError,
    NoWrap,
    InBounds,
    NoOverlap,
}

/// The machine that the code is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    #[schemars(range(min = *Target::VECTOR_BITS.start(), max = *Target::VECTOR_BITS.end()))]
    pub vector_bits: u16,
    #[schemars(range(min = *Target::VECTOR_REGISTERS.start(), max = *Target::VECTOR_REGISTERS.end()))]
    pub vector_registers: u16,
    /// Whether a multiplication and an addition fuse into one instruction.
    pub fma: bool,
    pub l1_bytes: u32,
    pub l2_bytes: u32,
}

impl Target {
    pub const VECTOR_BITS: RangeInclusive<u16> = 64..=2048;
    pub const VECTOR_REGISTERS: RangeInclusive<u16> = 8..=128;
}

impl Default for Target {
    /// A machine of the kind that AVX2 came with.
    fn default() -> Self {
        Self {
            vector_bits: 256,
            vector_registers: 16,
            fma: true,
            l1_bytes: 32 << 10,
            l2_bytes: 512 << 10,
        }
    }
}

/// How a SCoP ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Profile {
    /// Its time, as a share of that of the program's costliest loop.
    pub share: f64,
    /// The costliest first.
    pub sizes: Vec<RecordedSizes>,
    /// The share of its branches that were taken, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taken: Option<f64>,
    /// For each check that failed, the share of the calls in which it did.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub failed: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedSizes {
    /// Of the parameters that the lengths of its loops depend on.
    pub values: BTreeMap<String, i64>,
    /// Of the SCoP's own time.
    pub share: f64,
}

/// A generation of x86-64 processors. Each runs the code of those before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Processor {
    Avx2,
    Avx512,
}

impl Processor {
    pub const ALL: [Self; 2] = [Self::Avx512, Self::Avx2];

    /// As files and scripts have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// The machine that a build for `base` has on such a processor. Its bits stay those of `base`.
    pub fn target(self, base: Target) -> Target {
        let (vector_bits, vector_registers, l2_bytes) = match self {
            Self::Avx2 => (256, 16, base.l2_bytes),
            Self::Avx512 => (512, 32, base.l2_bytes.max(1 << 20)),
        };
        Target { vector_bits, vector_registers, l2_bytes, ..base }
    }
}

impl std::fmt::Display for Processor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}

/// Hashes of the two forms of the order as we wrote them, which tell which one a tool has edited.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Digests {
    pub maps: String,
    pub tree: String,
}

/// A script that leads from the exported order to the file's, with the options for its `auto`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recipe {
    pub script: String,
    /// The same with the steps that `auto` chose in its place, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub force: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub parallel: bool,
}
