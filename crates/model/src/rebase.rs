//! Moves a file's schedule onto a fresh export of what may be the same loops.
//!
//! Only texts are matched here. Whether the result is a schedule of the export is for the checker.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_schema::{Digests, Jscop, Statement};

use crate::write::digests;

/// The candidates, best first: with the saved accesses, and with those of the export. There is none
/// unless the two have as many statements of their own.
pub fn rebased(saved: &Jscop, fresh: &Jscop) -> Vec<Jscop> {
    let (added, own): (Vec<_>, Vec<_>) = saved.statements.iter().partition(|own| own.is_added());
    if own.len() != fresh.statements.len() {
        return Vec::new();
    }
    let statements = own.iter().zip(&fresh.statements).map(|(old, new)| (&*old.name, &*new.name));
    let mut names = Names(statements.collect());
    for list in [arrays, scalars, parameters] {
        names.pair(list(saved), list(fresh));
    }

    let mut file = Jscop { processor: saved.processor, ..fresh.clone() };
    let is_new = |name: &String| !names.0.contains_key(name.as_str());
    for mut array in saved.arrays.iter().flatten().filter(|array| is_new(&array.name)).cloned() {
        array.sizes.iter_mut().for_each(|size| *size = names.apply(size));
        file.arrays.get_or_insert_default().push(array);
    }
    file.scalars.extend(saved.scalars.iter().filter(|scalar| is_new(&scalar.name)).cloned());
    for (new, old) in file.statements.iter_mut().zip(own) {
        let Statement { domain, schedule, accesses, .. } = names.statement(old);
        (new.domain, new.schedule, new.accesses) = (domain, schedule, accesses);
    }
    file.statements.extend(added.iter().map(|statement| names.statement(statement)));
    [file.when, file.sched_tree] =
        [&saved.when, &saved.sched_tree].map(|text| text.as_deref().map(|text| names.apply(text)));
    file.digests = saved.digests.as_ref().map(|written| still_telling(written, saved, &file));

    let mut plain = Jscop { arrays: fresh.arrays.clone(), ..file.clone() };
    plain.scalars.clone_from(&fresh.scalars);
    for (own, exported) in plain.statements.iter_mut().zip(&fresh.statements) {
        own.accesses.clone_from(&exported.accesses);
    }
    [file].into_iter().chain(added.is_empty().then_some(plain)).dedup().collect()
}

/// Digests for the renamed file that tell of the same edits as the `written` ones.
fn still_telling(written: &Digests, saved: &Jscop, renamed: &Jscop) -> Digests {
    let (before, after) = (digests(saved), digests(renamed));
    let pick =
        |written: &String, before, after| if *written == before { after } else { String::new() };
    Digests {
        maps: pick(&written.maps, before.maps, after.maps),
        tree: pick(&written.tree, before.tree, after.tree),
    }
}

/// A name in the file, and the source's if it is known.
type Named<'a> = (&'a str, Option<&'a str>);

fn arrays(file: &Jscop) -> Vec<Named<'_>> {
    file.arrays.iter().flatten().map(|own| (&*own.name, own.variable.as_deref())).collect()
}

fn scalars(file: &Jscop) -> Vec<Named<'_>> {
    file.scalars.iter().map(|own| (&*own.name, own.variable.as_deref())).collect()
}

fn parameters(file: &Jscop) -> Vec<Named<'_>> {
    file.parameters.iter().map(|own| (&*own.name, Some(&*own.source))).collect()
}

/// From the saved file's names to the export's.
struct Names<'a>(HashMap<&'a str, &'a str>);

impl<'a> Names<'a> {
    /// By the source's names, then by ours, and what is left in order.
    fn pair(&mut self, mut old: Vec<Named<'a>>, mut new: Vec<Named<'a>>) {
        let tests: [fn(Named, Named) -> bool; 4] =
            [|a, b| a == b, |a, b| a.1.is_some() && a.1 == b.1, |a, b| a.0 == b.0, |_, _| true];
        for is_alike in tests {
            old.retain(|old| {
                let found = new.iter().position(|new| is_alike(*old, *new));
                self.0.extend(found.map(|position| (old.0, new.remove(position).0)));
                found.is_none()
            });
        }
    }

    fn apply(&self, text: &str) -> String {
        let runs = text.chars().chunk_by(|letter| letter.is_alphanumeric() || *letter == '_');
        let renamed = runs.into_iter().map(|(_, run)| {
            let run: String = run.collect();
            // isl writes a product as `32n`.
            let word = run.trim_start_matches(|letter: char| letter.is_ascii_digit());
            format!("{}{}", &run[..run.len() - word.len()], self.0.get(word).unwrap_or(&word))
        });
        renamed.collect()
    }

    fn statement(&self, statement: &Statement) -> Statement {
        let mut renamed = statement.clone();
        let relations = renamed.accesses.iter_mut().map(|access| &mut access.relation);
        let texts = relations.chain(&mut renamed.schedule).chain(&mut renamed.part_of);
        texts.chain([&mut renamed.domain]).for_each(|text| *text = self.apply(text));
        renamed
    }
}
