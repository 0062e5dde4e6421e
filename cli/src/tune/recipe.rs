//! How a schedule is made: a script, and the machine that its `auto` is told to aim at.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use itertools::Itertools;
use jscop_ops::{Budgets, Originals, Scripted};
use jscop_schema::{Jscop, Options, StepsRequest, Target, TreeRequest};
use serde::{Deserialize, Serialize};

const AUTO: &str = "auto";
const MAX_STEPS: usize = 10;
/// These leave `auto` room to work.
const ORDERING_STEPS: [&str; 5] = ["tile", "interchange", "skew", "fuse", "distribute"];
/// The steps of neither list change little by themselves, or need threads.
const FINISHING_STEPS: [&str; 5] = ["unroll", "unroll-and-jam", "vectorize", "privatize", "pack"];
/// Those with sizes among the steps that `auto` stands for.
const NEST_STEPS: [&str; 7] =
    ["block", "share", "strips", "panel", "time-tile", "kernel", "interleave"];
/// In sixths.
const FACTORS: [u32; 6] = [2, 3, 4, 8, 9, 12];
const TILE_SIZES: [u32; 8] = [8, 16, 32, 48, 64, 128, 256, 512];
const PERCENTAGES: [u32; 7] = [25, 50, 75, 100, 150, 200, 400];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    steps: Vec<String>,
    /// Percentages of the true first cache, second cache, register count and vector width.
    /// Other figures lead the cost model to other tiles and kernels.
    machine: Option<[u32; 4]>,
    force: bool,
    #[serde(default)]
    parallel: bool,
}

impl Recipe {
    /// What the built-in optimizer does by itself.
    pub fn usual(parallel: bool) -> Self {
        Self { steps: vec![AUTO.into()], parallel, ..Self::default() }
    }

    /// To be tried before any random one.
    pub fn openings(parallel: bool) -> Vec<Self> {
        let forced = |machine| Self { machine, force: true, ..Self::usual(parallel) };
        let machines = [[100, 50, 100, 100], [150, 200, 100, 100], [100, 100, 50, 100]];
        [forced(None)].into_iter().chain(machines.map(Some).map(forced)).collect()
    }

    /// `None` unless the checker passes the result.
    pub fn cook(&self, file: &Jscop, originals: &mut Originals) -> Option<Jscop> {
        let budgets = Budgets::default();
        let original = originals.analyse(&self.retargeted(file), &budgets).ok()?;
        let script = self.steps.join("; ");
        let options = Options { force: self.force, parallel: self.parallel, ..Options::default() };
        let run = || {
            jscop_ops::run_script(&original, &script, &options, &budgets, &mut Default::default())
        };
        match catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(Scripted::Legal(proposed, _))) => {
                Some(Jscop { target: file.target, ..proposed.jscop })
            }
            _ => None,
        }
    }

    fn retargeted(&self, file: &Jscop) -> Jscop {
        let Some([l1, l2, registers, width]) = self.machine else { return file.clone() };
        let true_one = file.target.unwrap_or_default();
        let within = |value: u16, percent: u32, range: std::ops::RangeInclusive<u16>| {
            let scaled = u32::from(value) * percent / 100;
            scaled.clamp((*range.start()).into(), (*range.end()).into()) as u16
        };
        let target = Target {
            l1_bytes: (true_one.l1_bytes / 100).saturating_mul(l1),
            l2_bytes: (true_one.l2_bytes / 100).saturating_mul(l2),
            vector_registers: within(
                true_one.vector_registers,
                registers,
                Target::VECTOR_REGISTERS,
            ),
            vector_bits: within(true_one.vector_bits, width, Target::VECTOR_BITS),
            ..true_one
        };
        Jscop { target: Some(target), ..file.clone() }
    }

    /// One change away. It may well be illegal, or give the same schedule.
    pub fn mutated(&self, file: &Jscop, originals: &mut Originals, rng: &mut Rng) -> Option<Self> {
        let mut next = Self { force: true, ..self.clone() };
        let auto = next.steps.iter().position(|step| step == AUTO);
        let is_spelled_out = next.steps.iter().any(|step| is_on_nests(step));
        match (rng.usize(..10), auto) {
            (7.., Some(_)) if rng.bool() => {
                let cooked = next.cook(file, originals)?;
                next.steps = cooked.script()?.lines().map(Into::into).collect();
                next.machine = None;
                next.vary_a_number(rng)?;
            }
            (1.., None) if is_spelled_out => next.vary_a_number(rng)?,
            (0..4, Some(_)) => {
                let figure = rng.usize(..4);
                let choices: &[u32] =
                    [&PERCENTAGES[..], &PERCENTAGES, &[50, 75, 100, 125], &[50, 100, 200]][figure];
                next.machine.get_or_insert([100; 4])[figure] = *rng.choice(choices)?;
            }
            (0, None) => next.steps.push(AUTO.into()),
            (4, _) => drop(next.steps.remove(rng.choice(0..next.steps.len())?)),
            (5 | 6, _) => {
                let position = rng.choice(0..next.steps.len())?;
                next.steps[position] = with_other_numbers(&next.steps[position], rng);
            }
            _ if next.steps.len() < MAX_STEPS => {
                let (position, kinds) = match auto {
                    Some(auto) if rng.bool() => (auto, ORDERING_STEPS.to_vec()),
                    _ => (next.steps.len(), [ORDERING_STEPS, FINISHING_STEPS].concat()),
                };
                let before = next.steps[..position].join("; ");
                let step = any_step(&next.retargeted(file), before, &kinds, originals, rng)?;
                next.steps.insert(position, with_other_numbers(&step, rng));
            }
            _ => return None,
        }
        Some(next)
    }

    /// In the steps that the default scheduler chooses from, each bare number is a size.
    fn vary_a_number(&mut self, rng: &mut Rng) -> Option<()> {
        let numbers = self.steps.iter().enumerate().filter(|(_, step)| is_on_nests(step)).flat_map(
            |(line, step)| {
                let words = step.split(' ').enumerate();
                words.filter_map(move |(position, word)| {
                    Some((line, position, word.parse::<u32>().ok()?))
                })
            },
        );
        let (line, position, old) = rng.choice(numbers.collect_vec())?;
        let new = (old.saturating_mul(*rng.choice(&FACTORS)?) / 6).max(1).to_string();
        let mut words = self.steps[line].split(' ').collect_vec();
        words[position] = &new;
        self.steps[line] = words.join(" ");
        Some(())
    }
}

fn is_on_nests(step: &str) -> bool {
    NEST_STEPS.contains(&step.split(' ').next().unwrap_or_default())
}

/// A legal step of one of these kinds on some loop, after `script`.
fn any_step(
    file: &Jscop,
    script: String,
    kinds: &[&str],
    originals: &mut Originals,
    rng: &mut Rng,
) -> Option<String> {
    let budgets = Budgets::default();
    let request = TreeRequest { jscop: file.clone(), script: script.clone() };
    let tree = jscop_ops::tree(request, originals, &budgets).ok()?;
    let loop_name = rng.choice(jscop_ops::loop_names(&tree.body))?.into();
    let request = StepsRequest { jscop: file.clone(), script, loop_name };
    let mut steps = jscop_ops::steps(request, originals, &budgets).ok()?.steps;
    steps.retain(|possible| {
        possible.verdict == jscop_schema::Verdict::Legal
            && kinds.contains(&possible.step.split(' ').next().unwrap_or_default())
    });
    rng.choice(steps).map(|possible| possible.step)
}

fn with_other_numbers(step: &str, rng: &mut Rng) -> String {
    let words = step.split(' ').collect_vec();
    let (choices, count): (&[u32], _) = match words[0] {
        "tile" => (&TILE_SIZES, words.len() - 2),
        "unroll" | "unroll-and-jam" => (&[2, 3, 4, 6, 8], 1),
        "vectorize" => (&[4, 8, 16, 24, 32, 64], 1),
        _ => {
            return step.into();
        }
    };
    let numbers = (0..count).map(|_| choices[rng.usize(..choices.len())]).join(" ");
    format!("{} {numbers}", words[..2].join(" "))
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.steps.is_empty() {
            return formatter.write_str("the original loops");
        }
        formatter.write_str(&self.steps.join("; "))?;
        let figures = self.machine.into_iter().flatten().zip(["L1", "L2", "registers", "width"]);
        let mut changed = figures.filter(|(percent, _)| *percent != 100).peekable();
        if changed.peek().is_none() || !self.steps.iter().any(|step| step == AUTO) {
            return Ok(());
        }
        let changed = changed.map(|(percent, what)| format!("{percent}% {what}")).join(", ");
        write!(formatter, " (as if with {changed})")
    }
}
