//! A random legal schedule: a baseline for searches, and a test of all that follows a scheduler.

use fastrand::Rng;
use jscop_schedule::script;
use jscop_schema::Options;

use super::{Run, loop_names};
use crate::{Analysed, Budgets, Error, Proposed};

const MAX_MOVES: usize = 10;

/// Makes moves of one or two steps, since one may repair another, and keeps those that are legal.
/// The same SCoP always gets the same schedule.
pub(crate) fn propose(
    original: &Analysed,
    options: &Options,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    let fingerprint = original.file.fingerprint.iter().flat_map(|text| text.bytes());
    let mut dice = Rng::with_seed(
        fingerprint.fold(0, |seed: u64, byte| seed.rotate_left(5) ^ u64::from(byte)),
    );
    let run = Run::new(original, "", options, budgets)?;
    let (mut legal, mut jscop, mut kept) = (run.last().clone(), original.file.clone(), Vec::new());
    for _ in 0..dice.usize(2..=MAX_MOVES) {
        let (mut draft, mut steps) = (legal.clone(), Vec::new());
        for _ in 0..dice.usize(1..=2) {
            // A step that does not apply is passed over.
            if let Ok(Some((text, next))) = run.within_budget(|| step(&draft, &mut dice)) {
                draft = next;
                steps.push(text);
            }
        }
        if !steps.is_empty()
            && let Ok((written, _)) = run.judge(&draft)
        {
            (legal, jscop) = (draft, written.jscop);
            kept.extend(steps);
        }
    }
    let notes = vec![format!("by the script `{}`", kept.join("; "))];
    Ok(Proposed { jscop, notes, script: Some(kept.join("\n")) })
}

fn step<'a>(
    draft: &script::Draft<'a>,
    dice: &mut Rng,
) -> Result<Option<(String, script::Draft<'a>)>, jscop_model::Error> {
    let proposal = draft.proposal()?;
    let outline = script::outline(&proposal)?;
    let Some(name) = dice.choice(loop_names(&outline)) else { return Ok(None) };
    let Some(usual) = dice.choice(script::suggest(&proposal, name)?) else { return Ok(None) };
    let text = vary(&usual, dice);
    let next = script::parse(&text)?.first().map(|step| step.apply(draft)).transpose()?;
    Ok(next.map(|next| (text, next)))
}

/// Puts other numbers into a step: small ones, so that even short loops have several tiles.
fn vary(step: &str, dice: &mut Rng) -> String {
    let name = step.split(' ').next().unwrap_or_default();
    let numbers: &[i32] = match name {
        "tile" => &[2, 3, 4, 5, 8, 16],
        "skew" | "shift" => &[-2, -1, 1, 1, 2],
        "vectorize" => &[2, 3, 4, 8, 16],
        _ => &[2, 3, 4],
    };
    let usual = if name == "vectorize" { format!("{step} 1") } else { step.into() };
    let varied = |word: &str| match word.parse::<u32>() {
        Ok(_) => numbers[dice.usize(..numbers.len())].to_string(),
        Err(_) => word.into(),
    };
    usual.split(' ').map(varied).collect::<Vec<_>>().join(" ")
}
