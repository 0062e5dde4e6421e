//! Judges what the driver printed. Each case is a line `case N: expect WHAT: DESCRIPTION`, then
//! the trace of a fresh process, then any complaint of the driver's.

use crate::differential::OPTIMIZED_FUNCTION;

pub struct Transcript {
    cases: Vec<Case>,
}

struct Case {
    heading: String,
    expected: Expected,
    trace: Vec<Version>,
    complaints: Vec<String>,
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Optimized,
    Original,
}

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Either,
    Optimized,
    Original,
    /// Calls with disjoint, overlapping, then disjoint arrays, in one process.
    Alternation,
}

impl Transcript {
    pub(crate) fn parse(text: &str) -> Self {
        let mut cases: Vec<Case> = Vec::new();
        for line in text.lines() {
            if let Some(case) = Case::from_heading(line) {
                cases.push(case);
                continue;
            }
            let case = cases.last_mut().expect("the output starts with a case");
            match traced_version(line) {
                Some(version) => case.trace.push(version),
                None => case.complaints.push(line.into()),
            }
            case.lines.push(line.into());
        }
        assert!(
            cases.iter().any(|c| c.expected == Expected::Optimized),
            "no case would reach the optimized code:\n{text}"
        );
        Self { cases }
    }

    /// The cases in which the two versions left different bytes, or one crashed.
    pub fn wrong_results(&self) -> Vec<String> {
        self.describe(|case| !case.complaints.is_empty())
    }

    /// The cases in which the run-time checks chose the wrong version.
    pub fn wrong_versions(&self) -> Vec<String> {
        self.describe(|case| !case.ran_expected_version())
    }

    fn describe(&self, is_wrong: fn(&Case) -> bool) -> Vec<String> {
        let describe = |case: &Case| match case.lines.as_slice() {
            [] => format!("{}\n    (no SCoP was entered)", case.heading),
            lines => format!("{}\n    {}", case.heading, lines.join("\n    ")),
        };
        let wrong = self.cases.iter().filter(|case| is_wrong(case));
        wrong.map(describe).collect()
    }
}

impl Case {
    fn from_heading(line: &str) -> Option<Self> {
        let expected = match line.strip_prefix("case ")?.split(": ").nth(1)? {
            "expect either" => Expected::Either,
            "expect optimized" => Expected::Optimized,
            "expect original" => Expected::Original,
            "expect alternation" => Expected::Alternation,
            _ => return None,
        };
        Some(Self {
            heading: line.into(),
            expected,
            trace: Vec::new(),
            complaints: Vec::new(),
            lines: Vec::new(),
        })
    }

    fn ran_expected_version(&self) -> bool {
        use Version::{Optimized, Original};
        // A function may hold several SCoPs, of which an overlap need concern only one.
        let fell_back = self.trace.contains(&Original);
        match self.expected {
            Expected::Either => true,
            Expected::Optimized => !self.trace.is_empty() && !fell_back,
            Expected::Original => fell_back,
            Expected::Alternation => {
                matches!(self.trace[..], [Optimized, .., Optimized]) && fell_back
            }
        }
    }
}

fn traced_version(line: &str) -> Option<Version> {
    let rest = line.strip_prefix("polly-jscop: ")?;
    match rest.strip_prefix(OPTIMIZED_FUNCTION)?.split_once(": ")?.1 {
        "optimized" => Some(Version::Optimized),
        outcome => outcome.starts_with("original: ").then_some(Version::Original),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAST: &str = "polly-jscop: optimized_kernel.1: optimized\n";
    const SLOW: &str = "polly-jscop: optimized_kernel.1: original: arrays overlap\n";

    fn transcript(expected: &str, lines: &[&str]) -> Transcript {
        let first = format!("case 0: expect optimized: n=1\n{FAST}");
        let lines = lines.concat();
        Transcript::parse(&format!("{first}case 1: expect {expected}: n=2\n{lines}"))
    }

    #[test]
    fn the_trace_must_show_the_expected_version() {
        for (expected, trace, accepted) in [
            ("either", &[][..], true),
            ("optimized", &[FAST], true),
            ("optimized", &[], false),
            ("optimized", &[FAST, SLOW], false),
            ("original", &[SLOW], true),
            ("original", &[FAST], false),
            ("original", &[], false),
            ("alternation", &[FAST, SLOW, FAST], true),
            ("alternation", &[FAST, SLOW], false),
            ("alternation", &[FAST, FAST], false),
        ] {
            let transcript = transcript(expected, trace);
            let wrong = transcript.wrong_versions();
            assert_eq!(wrong.is_empty(), accepted, "{expected}: {trace:?}");
            assert!(transcript.wrong_results().is_empty());
        }
    }

    #[test]
    fn any_other_line_is_a_failure() {
        for line in ["crashed", "polly-jscop: other_function: optimized"] {
            assert_eq!(transcript("either", &[line]).wrong_results().len(), 1);
        }
    }

    #[test]
    #[should_panic(expected = "no case would reach")]
    fn a_run_without_cases_is_refused() {
        Transcript::parse("");
    }
}
