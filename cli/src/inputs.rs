//! Tells build tools what an object depends on besides the source and clang's arguments.
//!
//! | Who | Is told by |
//! |---|---|
//! | make, Ninja | Entries in clang's dependency file |
//! | A cache that stands in for clang | A digest among clang's arguments |
//! | ccache, where it runs us | The digest in the preprocessed source |
//!
//! In its direct and depend modes, ccache answers from the command line and the files that were
//! read, without running us. It would miss a new file in a folder, and all of the environment. So
//! we give it cause to record no such answer.

use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result};
use jscop_ops::PluginOptions;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::plugin;

/// ccache obeys it, and sets it for the programs that it runs.
pub const NO_CCACHE: &str = "CCACHE_DISABLE";

/// ccache hashes the name on the `#line`, and records no direct answer since there is no such file.
/// Nor does it for a dependency that mentions the time.
const MARKER: &str = "/* ccache must ask polly-jscop every __TIME__. */
#line 1 POLLY_JSCOP_INPUTS
#undef POLLY_JSCOP_INPUTS
";

pub struct Inputs {
    /// A folder is among them because its time changes when it gains a file.
    paths: Vec<PathBuf>,
    /// `None` for the default options, which need no mention.
    digest: Option<u64>,
    /// Not if another program is asked, or if the compilation has more results than clang's.
    is_repeatable: bool,
}

impl Inputs {
    pub fn of(options: &PluginOptions) -> Result<Self> {
        let outside = options.choice.outside_inputs()?;
        let is_repeatable =
            outside.is_none() && options.export.is_none() && options.events.is_none();
        let (mut paths, mut hasher) = (outside.unwrap_or_default(), Xxh3::new());
        serde_json::to_string(options).context("a path is not valid Unicode")?.hash(&mut hasher);
        for (option, folder) in [("--schedules", &options.schedules), ("--from", &options.import)] {
            let Some(folder) = folder else { continue };
            let files = jscop_ops::schedule_files(folder)
                .with_context(|| format!("{option} {}", folder.display()))?;
            // Which file is a source's own depends on the source's full path.
            env::current_dir().ok().hash(&mut hasher);
            files.iter().for_each(|file| (file, fs::read(file).ok()).hash(&mut hasher));
            paths.push(folder.clone());
            paths.extend(files);
        }
        // One that is missing is only a warning.
        if let Some(profile) = options.profile_use.as_ref().filter(|path| path.exists()) {
            fs::read(profile).ok().hash(&mut hasher);
            paths.push(profile.clone());
        }
        if !is_repeatable {
            fastrand::u64(..).hash(&mut hasher);
        }
        let digest = (*options != PluginOptions::default()).then(|| hasher.finish());
        Ok(Self { paths, digest, is_repeatable })
    }

    /// None of the arguments that this adds changes the object.
    pub fn declare(mut self, clang: &mut Command, arguments: &[OsString]) -> Result<()> {
        if env::var_os(NO_CCACHE).is_some() {
            let marker = plugin::keep("ccache-marker.h", MARKER.as_bytes())?;
            if arguments.iter().any(|word| word == "-E") {
                let digest = self.digest_with(Path::new(clang.get_program()));
                clang.arg(format!("-DPOLLY_JSCOP_INPUTS=\"<none>/polly-jscop-{digest:016x}\""));
                // The driver's own `-include` would come before a precompiled header.
                clang.args(["-Xclang", "-include", "-Xclang"]).arg(&marker);
            }
            self.paths.push(marker);
        }
        if !self.is_repeatable {
            clang.env(NO_CCACHE, "1");
        }
        // clang takes GCC's `--param`, and ignores it.
        clang.args(self.digest.map(|digest| format!("--param=polly-jscop={digest:016x}")));
        for path in &self.paths {
            let mut entry = OsString::from("-fdepfile-entry=");
            entry.push(spelled_for_make(path)?);
            clang.arg("-Xclang").arg(entry);
        }
        if !self.paths.is_empty() {
            // A file that is gone must make the object old, and not stop make.
            clang.args(["-Xclang", "-MP"]);
        }
        Ok(())
    }

    /// A cache that runs us takes us for the compiler, and knows nothing of the one that we run.
    fn digest_with(&self, compiler: &Path) -> u64 {
        let mut hasher = Xxh3::new();
        (self.digest, env!("PLUGIN_HASH")).hash(&mut hasher);
        // The first may be a link to a cache, which runs the next one of its name.
        let namesakes = which::which_all(compiler.file_name().unwrap_or_default());
        for program in [compiler.to_owned()].into_iter().chain(namesakes.into_iter().flatten()) {
            let stamp = fs::metadata(&program).map(|file| (file.len(), file.modified().ok()));
            (program, stamp.ok()).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// The path, or a link to it if make or Ninja would take some of its characters for syntax.
fn spelled_for_make(path: &Path) -> Result<PathBuf> {
    // clang escapes the last three.
    let is_text = |byte: &u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+,@ #$".contains(byte)
    };
    if path.as_os_str().as_encoded_bytes().iter().all(is_text) {
        return Ok(path.into());
    }
    let target = std::path::absolute(path)?;
    let name = format!("input-{:016x}", xxh3_64(target.as_os_str().as_encoded_bytes()));
    plugin::in_cache(&name, |link| match std::os::unix::fs::symlink(&target, link) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        made => made,
    })
}
