//! One SCoP of the search: what has been tried on it, and what to try next.

use std::collections::HashSet;
use std::time::Instant;

use fastrand::Rng;
use jscop_ops::Originals;
use jscop_schema::{Jscop, NodeKind, TreeNode, TreeRequest, to_json};
use xxhash_rust::xxh3::xxh3_64;

use super::journal::Trial;
use super::recipe::Recipe;

/// How many recipes in a row may give nothing new before the SCoP counts as exhausted.
const MAX_ATTEMPTS: usize = 200;
/// Keeps some attention on a SCoP whose schedule has so far made no difference.
const LEAST_EFFECT: f64 = 0.01;

pub struct Subject {
    /// Of its file in a folder of schedules.
    pub file_name: String,
    pub original: Jscop,
    depth: i32,
    openings: Vec<Recipe>,
    /// The digests of the schedules.
    seen: HashSet<String>,
    /// Each with its time relative to the default's, fastest first.
    ranking: Vec<(f64, Recipe)>,
    /// The same figure for the schedule that is kept.
    pub kept: f64,
    pub is_exhausted: bool,
}

pub struct Candidate {
    pub recipe: Recipe,
    pub digest: String,
    pub jscop: Jscop,
}

/// Of the order and the storage. `when` does not count: it only differs at sizes that are not run.
fn digest(file: &Jscop) -> String {
    format!("{:016x}", xxh3_64(to_json(&(&file.sched_tree, &file.statements)).as_bytes()))
}

fn depth(nodes: &[TreeNode]) -> i32 {
    let own = |node: &TreeNode| i32::from(node.kind == NodeKind::Loop) + depth(&node.body);
    nodes.iter().map(own).max().unwrap_or(0)
}

impl Subject {
    pub fn new(
        file_name: String,
        original: Jscop,
        parallel: bool,
        originals: &mut Originals,
    ) -> Self {
        let usual = Recipe::usual(parallel).cook(&original, originals);
        let request = TreeRequest { jscop: original.clone(), script: String::new() };
        let tree = jscop_ops::tree(request, originals, &Default::default());
        Self {
            depth: tree.map_or(0, |tree| depth(&tree.body)),
            seen: HashSet::from([digest(usual.as_ref().unwrap_or(&original))]),
            // They are taken from the end, so the original loops come last.
            openings: [Recipe::default()].into_iter().chain(Recipe::openings(parallel)).collect(),
            ranking: vec![(1.0, Recipe::usual(parallel))],
            kept: 1.0,
            is_exhausted: false,
            file_name,
            original,
        }
    }

    pub fn learn(&mut self, trial: &Trial) {
        self.seen.insert(trial.digest.clone());
        let Ok(time) = trial.time else { return };
        let place = self.ranking.partition_point(|(other, _)| *other <= time);
        self.ranking.insert(place, (time, trial.recipe.clone()));
        if trial.is_kept {
            self.kept = time;
        }
    }

    /// A guess at its share of the program's time: from its depth, and then from what trials changed.
    pub fn weight(&self) -> f64 {
        let effects = self.ranking.iter().map(|(time, _)| (time - 1.0).abs().min(1.0));
        let effect = (0.5 + effects.sum::<f64>()) / self.ranking.len() as f64;
        if self.is_exhausted { 0.0 } else { 4f64.powi(self.depth) * effect.max(LEAST_EFFECT) }
    }

    /// A legal schedule that has not been tried.
    pub fn next(
        &mut self,
        originals: &mut Originals,
        rng: &mut Rng,
        deadline: Instant,
    ) -> Option<Candidate> {
        for _ in (0..MAX_ATTEMPTS).take_while(|_| Instant::now() < deadline) {
            let recipe = self.openings.pop().or_else(|| {
                // Each recipe is half as likely to be the parent as the next faster one.
                let rank = rng.u32(..).trailing_zeros() as usize % self.ranking.len();
                self.ranking[rank].1.mutated(&self.original, originals, rng)
            });
            if let Some(recipe) = recipe
                && let Some(jscop) = recipe.cook(&self.original, originals)
                && self.seen.insert(digest(&jscop))
            {
                return Some(Candidate { recipe, digest: digest(&jscop), jscop });
            }
        }
        self.is_exhausted = true;
        None
    }
}
