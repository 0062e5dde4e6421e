//! Separates what a program computed from how long it says that took.

use std::process::{ExitStatus, Output};
use std::str::FromStr;

use regex::bytes::Regex;

pub const DEFAULT_TIME_PATTERN: &str = r"^seconds: (\S+)$";

/// Everything that must be the same whoever built the program.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub status: ExitStatus,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Results {
    pub fn is_silent(&self) -> bool {
        self.stdout.is_empty() && self.stderr.is_empty()
    }

    /// Says where these results first depart from clang's, if they do.
    pub fn difference_from(&self, clangs: &Self) -> Option<String> {
        if self.status != clangs.status {
            return Some(format!("{}, not {}", self.status, clangs.status));
        }
        let streams =
            [("stdout", &self.stdout, &clangs.stdout), ("stderr", &self.stderr, &clangs.stderr)];
        let (name, found, expected) = streams.into_iter().find(|(_, a, b)| a != b)?;
        let common = found.iter().zip(expected).take_while(|(a, b)| a == b);
        let line = 1 + common.filter(|(byte, _)| **byte == b'\n').count();
        Some(format!("line {line} of {name}"))
    }
}

/// Recognizes the lines in which a program times itself.
#[derive(Clone, Debug)]
pub struct TimePattern(Regex);

impl FromStr for TimePattern {
    type Err = anyhow::Error;

    fn from_str(pattern: &str) -> anyhow::Result<Self> {
        let regex = Regex::new(pattern)?;
        anyhow::ensure!(
            regex.captures_len() > 1,
            "the pattern needs a group, in parentheses, around the seconds"
        );
        Ok(Self(regex))
    }
}

impl TimePattern {
    /// The output without its timing lines, and the sum of their seconds if there were any.
    pub fn split(&self, output: &Output) -> (Results, Option<f64>) {
        let mut total = None;
        let mut without_timings = |stream: &[u8]| {
            let mut kept = Vec::new();
            for line in stream.split_inclusive(|&byte| byte == b'\n') {
                match self.seconds(line) {
                    Some(seconds) => *total.get_or_insert(0.0) += seconds,
                    None => kept.extend_from_slice(line),
                }
            }
            kept
        };
        let results = Results {
            status: output.status,
            stdout: without_timings(&output.stdout),
            stderr: without_timings(&output.stderr),
        };
        (results, total)
    }

    fn seconds(&self, line: &[u8]) -> Option<f64> {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let number = self.0.captures(line)?.get(1)?.as_bytes();
        let seconds: f64 = str::from_utf8(number).ok()?.parse().ok()?;
        (seconds.is_finite() && seconds >= 0.0).then_some(seconds)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    fn split(code: i32, stdout: &[u8], stderr: &[u8]) -> (Results, Option<f64>) {
        let pattern: TimePattern = r"^seconds: (\S+)$".parse().unwrap();
        pattern.split(&Output {
            status: ExitStatus::from_raw(code << 8),
            stdout: stdout.into(),
            stderr: stderr.into(),
        })
    }

    #[test]
    fn timing_lines_on_both_streams_are_summed_and_removed() {
        let (results, seconds) = split(0, b"a\nseconds: 0.25\n\xff", b"seconds: 5e-1");
        assert_eq!(seconds, Some(0.75));
        assert_eq!((results, None), split(0, b"a\n\xff", b""));
    }

    #[test]
    fn a_match_that_is_no_duration_stays_a_result() {
        let text = b"seconds: many\nseconds: nan\nseconds: -1\n";
        let (results, seconds) = split(0, text, b"");
        assert_eq!((results.stdout.as_slice(), seconds), (&text[..], None));
    }

    #[test]
    fn every_byte_and_the_status_are_compared() {
        let clangs = split(0, b"a\nb\n", b"c\n").0;
        let differs = |code, out, err| split(code, out, err).0.difference_from(&clangs);
        assert_eq!(differs(0, b"a\nb\n", b"c\n"), None);
        assert_eq!(differs(0, b"a\nb", b"c\n").unwrap(), "line 2 of stdout");
        assert_eq!(differs(0, b"a\nb\n", b"C\n").unwrap(), "line 1 of stderr");
        assert!(differs(1, b"a\nb\n", b"c\n").unwrap().contains("status"));
    }
}
