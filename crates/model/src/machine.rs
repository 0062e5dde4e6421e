//! What schedulers and code generation assume of the target's vectors, caches and threads.
//!
//! Costs are in slots: a cycle has two for loads, two for arithmetic, and one for stores. Where makers
//! differ much, as on masked stores and gathers, they are those of the slower one. Kernels are chosen
//! for a good processor of the family, and must still gain on the one that
//! [favours them least](Machine::least_favourable).

use std::ops::Deref;

use jscop_schema::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    /// SSE2 and NEON, which have no masks, gathers or scatters.
    Plain,
    /// Masks for elements of four bytes and more, with slow stores.
    Avx2,
    Avx512,
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    target: Target,
    family: Family,
    is_least_favourable: bool,
}

impl Deref for Machine {
    type Target = Target;

    fn deref(&self) -> &Target {
        &self.target
    }
}

impl From<Target> for Machine {
    fn from(target: Target) -> Self {
        let family = match (target.vector_bits, target.vector_registers) {
            (512.., _) | (256.., 32..) => Family::Avx512,
            (256.., _) => Family::Avx2,
            _ => Family::Plain,
        };
        Self { target, family, is_least_favourable: false }
    }
}

impl Machine {
    pub const LINE_BYTES: u32 = 64;
    /// How many lines that are a multiple of `set_period` apart the first-level cache holds.
    pub const L1_WAYS: u32 = 8;
    /// Up to this stride, whole vectors and a shuffle are quicker than a gather.
    pub const MAX_SHUFFLED_STRIDE: u32 = 4;
    /// What it takes to start a team on a loop, and what each of its threads adds.
    pub const FORK_CYCLES: [u32; 2] = [16_000, 1_000];
    /// A chunk of a split sum has this much work for each of its partial results.
    pub const CYCLES_PER_PARTIAL_RESULT: u32 = 128;

    #[must_use]
    pub fn least_favourable(self) -> Self {
        Self { is_least_favourable: true, ..self }
    }

    /// How many rows at once the prefetcher keeps up with.
    pub fn followed_rows(self) -> f64 {
        if self.is_least_favourable { 10.0 } else { f64::INFINITY }
    }

    /// How many operations the processor looks ahead, and so how well it overlaps short chains.
    pub fn window(self) -> f64 {
        if self.is_least_favourable { 700.0 } else { 400.0 }
    }

    /// The share of their usual latency that the operations of a scalar chain take.
    pub fn latency_share(self) -> f64 {
        if self.is_least_favourable { 0.7 } else { 1.0 }
    }

    /// How many bytes come into the second-level cache in a cycle, of arrays that have so many each.
    pub fn fetched_bytes(self, total: f64) -> f64 {
        const THIRD_LEVEL_BYTES: f64 = 4e6;
        if self.is_least_favourable && total < THIRD_LEVEL_BYTES { 20.0 } else { 12.0 }
    }

    /// For how many cycles a load waits for a masked store that it overlaps.
    pub fn stall_cycles(self) -> f64 {
        if self.is_least_favourable { 10.0 } else { 0.0 }
    }

    /// In bytes.
    pub fn set_period(self) -> u32 {
        self.l1_bytes / Self::L1_WAYS
    }

    /// How many elements of this size one vector register holds: a power of two.
    pub fn lanes(self, element_bytes: u32) -> u32 {
        1 << (u32::from(self.vector_bits) / 8 / element_bytes).max(1).ilog2()
    }

    /// How many neighbouring columns of an array are best transposed at once.
    pub fn transposed_columns(self, element_bytes: u32) -> u32 {
        (self.lanes(2 * element_bytes)).max(16 / element_bytes).clamp(1, 8)
    }

    /// Whether a vector is better shifted out of two registers than loaded again.
    pub fn shifts_vectors(self, element_bytes: u32) -> bool {
        self.vector_bits >= 512 && (4..=8).contains(&element_bytes)
    }

    /// Otherwise a masked access takes a branch for each lane.
    pub fn has_masks(self, element_bytes: u32) -> bool {
        self.family == Family::Avx512 || self.family == Family::Avx2 && element_bytes >= 4
    }

    /// For one operation on vectors. Many processors do the widest in two halves.
    pub fn arithmetic_slots(self) -> f64 {
        if self.vector_bits >= 512 && self.is_least_favourable { 1.6 } else { 1.0 }
    }

    /// For a vector at any address. The widest are whole cache lines, so they mostly touch two.
    pub fn access_slots(self) -> f64 {
        1.0 + f64::from(self.vector_bits) / 512.0 * 0.8
    }

    /// For one vector of neighbouring cells, under a mask.
    pub fn masked_slots(self, element_bytes: u32, lanes: f64, is_store: bool) -> f64 {
        match (self.family, is_store) {
            (_, true) if !self.has_masks(element_bytes) => 2.0 * lanes,
            (_, false) if !self.has_masks(element_bytes) => 4.0 * lanes,
            (Family::Avx512, _) => self.access_slots() + 0.3,
            (_, true) => 12.0,
            (_, false) => self.access_slots() + 0.6,
        }
    }

    /// For each lane of a gather or a scatter.
    pub fn scattered_slots(self, is_store: bool) -> f64 {
        if is_store { 4.0 } else { 6.0 }
    }
}
