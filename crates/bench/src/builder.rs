//! The contestants.

use std::fmt;

use serde::Serialize;

/// A way to turn a C file into a program. All but `Ours` are peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Builder {
    #[value(skip)]
    Ours,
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

    /// What goes between the compiler's name and the arguments that all builders share.
    pub fn own_args(self) -> &'static [&'static str] {
        match self {
            Self::Ours => &["cc"],
            Self::Clang | Self::PlutoClang | Self::PlutoGcc => &[],
            Self::Polly => &["-mllvm", "-polly"],
            Self::PollyTuned => &[
                "-mllvm",
                "-polly",
                "-mllvm",
                "-polly-vectorizer=stripmine",
                "-mllvm",
                "-polly-invariant-load-hoisting",
                "-mllvm",
                "-polly-tc-opt",
            ],
        }
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ours => "ours",
            Self::Clang => "clang",
            Self::Polly => "polly",
            Self::PollyTuned => "polly-tuned",
            Self::PlutoClang => "pluto-clang",
            Self::PlutoGcc => "pluto-gcc",
        })
    }
}
