//! Which file of a folder is for which SCoP of a source. Its content decides, and then its name.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jscop_schema::Jscop;

use super::listing::schedule_files;
use super::naming::{Source, stem_in};
use crate::read_jscop_file;

/// How sure it is that a file was made from the source at hand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Foreign,
    /// From a source of that name, which may have moved since.
    Namesake,
    Own,
}

struct Entry {
    path: PathBuf,
    /// The name of its SCoP, or why the file cannot be read.
    scop: Result<String, String>,
    fingerprint: Option<String>,
    outline: Vec<usize>,
    origin: Origin,
    is_used: bool,
}

pub struct Store {
    folder: PathBuf,
    source: Source,
    entries: Vec<Entry>,
}

fn function_of(scop: &str) -> &str {
    scop.rsplit_once('.').map_or(scop, |(function, _)| function)
}

/// How many accesses each of the original's statements has. Few changes to a nest alter that.
fn outline(file: &Jscop) -> Vec<usize> {
    let own = file.statements.iter().filter(|statement| !statement.is_added());
    own.map(|statement| statement.accesses.len()).collect()
}

impl Store {
    pub fn open(folder: &Path, source: Source) -> io::Result<Self> {
        let entries = schedule_files(folder)?.into_iter().map(|path| Entry::read(path, &source));
        Ok(Self { entries: entries.collect(), folder: folder.into(), source })
    }

    /// Where `export` would put the SCoP.
    pub fn usual_path(&self, scop: &str) -> PathBuf {
        self.folder.join(self.source.file_name(scop))
    }

    /// The file of each SCoP of one function. `is_defined` tells the source's functions.
    pub fn claim(
        &mut self,
        scops: &[&Jscop],
        is_defined: impl Fn(&str) -> bool,
    ) -> Vec<Option<PathBuf>> {
        let mut matches = Vec::new();
        for (position, scop) in scops.iter().enumerate() {
            let usual = self.usual_path(&scop.name);
            for (file, entry) in self.entries.iter().enumerate() {
                matches
                    .extend(entry.fit(scop, &usual, &is_defined).map(|fit| (fit, position, file)));
            }
        }
        let mut claimed = vec![None; scops.len()];
        let mut taken = Vec::new();
        for (_, position, file) in matches.into_iter().sorted_by(|a, b| b.0.cmp(&a.0)) {
            if claimed[position].is_none() && !taken.contains(&file) {
                claimed[position] = Some(self.entries[file].path.clone());
                self.entries[file].is_used = true;
                taken.push(file);
            }
        }
        claimed
    }

    /// A message for each file that seems to be for this source, and that no SCoP has claimed.
    pub fn unused(&self) -> Vec<String> {
        let is_taken = |scop| {
            self.entries.iter().any(|other| other.is_used && other.scop.as_ref() == Ok(scop))
        };
        let left = self.entries.iter().filter(|own| !own.is_used && own.origin > Origin::Foreign);
        let message =
            |entry: &'_ Entry, reason| format!("{} is not used: {reason}", entry.path.display());
        left.map(|entry| match &entry.scop {
            Ok(scop) if is_taken(scop) => message(entry, format!("{scop} has another file")),
            Ok(scop) => message(entry, format!("the source has no SCoP like {scop}")),
            Err(cause) => message(entry, cause.clone()),
        })
        .collect()
    }
}

impl Entry {
    fn read(path: PathBuf, source: &Source) -> Self {
        let (file, error) = match read_jscop_file(&path) {
            Ok(file) => (file, None),
            Err(error) => (Jscop::default(), Some(error.to_string())),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let located = file.location.as_deref().and_then(|place| place.rsplit_once(':'));
        let located = located.map(|(located, _)| Source::new(Path::new(located)).0);
        let has_our_name = |located: &PathBuf| located.file_name() == source.0.file_name();
        let is_another = |located: &PathBuf| *located != source.0 && located.exists();
        let is_namesake = match (stem_in(&name), &located) {
            (_, Some(located)) if has_our_name(located) => !is_another(located),
            (Some(stem), _) => stem == source.stem(),
            (None, located) => located.is_none(),
        };
        let origin = match name == source.file_name(&file.name) {
            true => Origin::Own,
            false if is_namesake => Origin::Namesake,
            false => Origin::Foreign,
        };
        let outline = outline(&file);
        let scop = error.map_or(Ok(file.name), Err);
        Self { path, scop, fingerprint: file.fingerprint, outline, origin, is_used: false }
    }

    /// The greater, the better. Like code goes before the same name, since a SCoP's number
    /// changes when its function gains a nest.
    fn fit(
        &self,
        scop: &Jscop,
        usual: &Path,
        is_defined: &dyn Fn(&str) -> bool,
    ) -> Option<impl Ord + use<>> {
        let name = self.scop.as_deref().unwrap_or_default();
        let (is_usual, is_ours) = (self.path == usual, self.origin > Origin::Foreign);
        let has_the_code = self.fingerprint.is_some() && self.fingerprint == scop.fingerprint;
        let has_the_function = function_of(name) == function_of(&scop.name)
            || is_ours && !is_defined(function_of(name));
        // What cannot be read, or has lost its fingerprint, is the user's latest word all the same.
        let is_meant = has_the_code || is_usual && self.fingerprint.is_none();
        let is_alike = is_ours && self.outline == outline(scop);
        let has_the_name = name == scop.name;
        (is_usual || is_ours && has_the_name || has_the_function && (has_the_code || is_alike))
            .then_some((is_meant, is_alike, is_usual, self.origin, has_the_name))
    }
}
