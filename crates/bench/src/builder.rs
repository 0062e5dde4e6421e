//! The contestants.

use std::fmt;

use itertools::chain;
use serde::Serialize;

/// A way to turn a source file into a program. All that are not ours are peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Builder {
    #[value(skip)]
    Ours,
    /// Without `--parallel`, in a benchmark with threads.
    #[value(skip)]
    OursSerial,
    Clang,
    Polly,
    PollyTuned,
    PlutoClang,
    PlutoGcc,
}

impl Builder {
    pub fn uses_pluto(self) -> bool {
        matches!(self, Self::PlutoClang | Self::PlutoGcc)
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Self::Ours | Self::OursSerial)
    }

    /// What goes between the compiler's name and the arguments that all builders share.
    pub fn own_args(self, is_cxx: bool, has_threads: bool) -> Vec<&'static str> {
        const TUNED: [&str; 3] =
            ["-polly-vectorizer=stripmine", "-polly-invariant-load-hoisting", "-polly-tc-opt"];
        let language = match (self.is_ours(), is_cxx) {
            (true, true) => Some("c++"),
            (true, false) => Some("cc"),
            (false, _) => is_cxx.then_some("--driver-mode=g++"),
        };
        let polly = |more: &[&'static str]| {
            let options =
                chain!(["-polly"], more.iter().copied(), has_threads.then_some("-polly-parallel"));
            options.flat_map(|option| ["-mllvm", option]).collect()
        };
        let options = match self {
            Self::Ours if has_threads => vec!["--parallel"],
            Self::PlutoClang | Self::PlutoGcc if has_threads => vec!["-fopenmp"],
            Self::Polly => polly(&[]),
            Self::PollyTuned => polly(&TUNED),
            _ => Vec::new(),
        };
        chain(language, options).collect()
    }

    /// The library that the program needs and its compiler does not add.
    pub fn library(self, has_threads: bool) -> Option<&'static str> {
        (has_threads && matches!(self, Self::Polly | Self::PollyTuned)).then_some("-lgomp")
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ours => "ours",
            Self::OursSerial => "ours-serial",
            Self::Clang => "clang",
            Self::Polly => "polly",
            Self::PollyTuned => "polly-tuned",
            Self::PlutoClang => "pluto-clang",
            Self::PlutoGcc => "pluto-gcc",
        })
    }
}
