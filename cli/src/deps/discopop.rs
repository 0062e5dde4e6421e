//! DiscoPoP's dependence file: a line for each sink, with its sources, and no blank lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use jscop_schema::{DependencesReply, Site};

use crate::documents;

fn source_line(site: &Site) -> Option<(&str, u32)> {
    site.file.as_deref().zip(site.line)
}

/// A statement that the compiler made may have no line, but some statement must.
pub fn check_lines(reply: &DependencesReply) -> Result<()> {
    let ends = reply.dependences.iter().flatten().flat_map(|found| [&found.source, &found.sink]);
    let (placed, unplaced): (Vec<_>, Vec<_>) = ends.partition(|site| source_line(site).is_some());
    for name in unplaced.iter().map(|site| &site.statement).unique() {
        ensure!(
            !placed.is_empty(),
            "{name} has no `file` and `line`, which DiscoPoP's format needs; \
             give `deps` the source file, or what `polly-jscop export` made of it"
        );
        eprintln!("{}: warning: {name} has no line, so its dependences are left out", reply.name);
    }
    Ok(())
}

pub fn render(replies: &[DependencesReply], mapping: Option<&Path>) -> Result<String> {
    let mut files = match mapping {
        Some(path) => FileMapping::read(path).with_context(|| path.display().to_string())?,
        None => FileMapping::default(),
    };
    let before = files.text.clone();
    let mut sources = BTreeMap::<_, BTreeSet<_>>::new();
    for dependence in replies.iter().flat_map(|reply| reply.dependences.iter().flatten()) {
        let [Some(source), Some(sink)] = [&dependence.source, &dependence.sink].map(source_line)
        else {
            continue;
        };
        let (source, sink) = (files.place(source)?, files.place(sink)?);
        // The reader splits at these characters.
        let variable =
            dependence.variable.replace(|c: char| c.is_whitespace() || "|()".contains(c), "_");
        sources.entry(sink).or_default().insert((dependence.kind, source, variable));
    }
    if let Some(path) = mapping.filter(|path| files.text != before || !path.exists()) {
        documents::write(path, files.text.as_bytes())?;
    }
    let lines = sources.iter().map(|((file, line), sources)| {
        let mut sources =
            sources.iter().map(|(kind, (file, line), name)| format!("{kind} {file}:{line}|{name}"));
        format!("{file}:{line} NOM  {}\n", sources.join(" "))
    });
    Ok(lines.collect())
}

/// Lines of an id, a tab and an absolute path.
#[derive(Default)]
struct FileMapping {
    text: String,
    ids: BTreeMap<PathBuf, u64>,
    last_id: u64,
}

/// The one name of a file, if it exists.
fn resolved(file: &str) -> io::Result<PathBuf> {
    fs::canonicalize(file).or_else(|_| path::absolute(file))
}

impl FileMapping {
    fn read(path: &Path) -> Result<Self> {
        let mut mapping = Self::default();
        if path.try_exists()? {
            mapping.text = fs::read_to_string(path)?;
        }
        let lines = mapping.text.trim_start_matches('\u{feff}').lines().zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
            let fields = line.trim().split_once(char::is_whitespace);
            let Some((Ok(id), file)) = fields.map(|(id, file)| (id.parse::<u32>(), file.trim()))
            else {
                bail!("line {number}: an id, a tab and a path are expected");
            };
            mapping.ids.entry(resolved(file)?).or_insert(id.into());
            mapping.last_id = mapping.last_id.max(id.into());
        }
        Ok(mapping)
    }

    /// The file's id, which it gets now if it has none, and the line.
    fn place(&mut self, (file, line): (&str, u32)) -> Result<(u64, u32)> {
        let id = self.ids.entry(resolved(file)?).or_insert_with_key(|file| {
            self.last_id += 1;
            let is_open = !self.text.is_empty() && !self.text.ends_with('\n');
            self.text += &format!(
                "{}{}\t{}\n",
                if is_open { "\n" } else { "" },
                self.last_id,
                file.display()
            );
            self.last_id
        });
        Ok((*id, line))
    }
}
