//! The measurements and the ratios drawn from them. `--json` prints these types as they are.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::builder::Builder;
use crate::kernels::Kernel;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Every run gave the output of clang's first.
    #[default]
    Identical,
    Differs,
    /// There was no reference to compare with.
    Unchecked,
    /// With `--build-only`.
    NotRun,
    BuildFailed,
    TimedOut,
    /// Stopped by `--cutoff`.
    CutOff,
    Crashed,
}

impl Status {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::BuildFailed | Self::TimedOut | Self::CutOff | Self::Crashed)
    }
}

/// One builder on one kernel.
#[derive(Debug, Default, Serialize)]
pub struct Measurement {
    pub status: Status,
    pub detail: Option<String>,
    /// The fastest run; none after a failure.
    pub seconds: Option<f64>,
    pub run_seconds: Vec<f64>,
    pub compile_seconds: Option<f64>,
    /// Whether the program and its compile time come from the cache.
    pub reused: bool,
    pub text_bytes: Option<u64>,
}

impl Measurement {
    pub fn add_run(&mut self, seconds: f64) {
        self.run_seconds.push(seconds);
        self.seconds = Some(self.seconds.map_or(seconds, |best| best.min(seconds)));
    }

    /// Notes a doubt about the results; the time stands.
    pub fn flag(&mut self, status: Status, detail: String) {
        self.status = status;
        self.detail = Some(detail);
    }

    pub fn fail(&mut self, status: Status, detail: String) {
        self.flag(status, detail);
        self.seconds = None;
    }
}

#[derive(Debug, Serialize)]
pub struct KernelReport {
    pub name: String,
    pub source: String,
    pub builders: BTreeMap<Builder, Measurement>,
    pub best_peer: Option<Builder>,
    /// Our speed-ups. A wrong result has none.
    pub over_clang: Option<f64>,
    pub over_best_peer: Option<f64>,
    pub over_one_thread: Option<f64>,
}

impl KernelReport {
    pub fn new(kernel: &Kernel, builders: BTreeMap<Builder, Measurement>) -> Self {
        let best_peer = builders
            .iter()
            .filter(|(builder, _)| !builder.is_ours())
            .filter_map(|(builder, measurement)| Some((*builder, measurement.seconds?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(builder, _)| builder);
        let mut report = Self {
            name: kernel.name.clone(),
            source: kernel.source.display().to_string(),
            builders,
            best_peer,
            over_clang: None,
            over_best_peer: None,
            over_one_thread: None,
        };
        report.over_one_thread = report.speedup(Builder::Ours, Builder::OursSerial);
        report.over_clang = report.speedup(Builder::Ours, Builder::Clang);
        report.over_best_peer = best_peer.and_then(|peer| report.speedup(Builder::Ours, peer));
        report
    }

    pub fn passed(&self) -> bool {
        let mut ours = self.builders.iter().filter(|(builder, _)| builder.is_ours());
        ours.all(|(_, own)| matches!(own.status, Status::Identical | Status::NotRun))
    }

    fn speedup(&self, builder: Builder, over: Builder) -> Option<f64> {
        if builder.is_ours() && !self.passed() {
            return None;
        }
        self.ratio(over, builder, |measurement| measurement.seconds)
    }

    fn ratio(&self, top: Builder, bottom: Builder, figure: Figure) -> Option<f64> {
        let ratio = figure(self.builders.get(&top)?)? / figure(self.builders.get(&bottom)?)?;
        // A program too quick for its own clock reports zero.
        ratio.is_normal().then_some(ratio)
    }
}

type Figure = fn(&Measurement) -> Option<f64>;

/// A builder's geometric means relative to clang, over the kernels where both have the figure.
#[derive(Debug, Serialize)]
pub struct Means {
    pub kernels_timed: usize,
    pub speedup: Option<f64>,
    pub compile_time: Option<f64>,
    pub text_size: Option<f64>,
}

impl Means {
    fn new(builder: Builder, kernels: &[KernelReport]) -> Self {
        let speedups = kernels.iter().map(|kernel| kernel.speedup(builder, Builder::Clang));
        let mean_of = |figure: Figure| {
            let ratio = |kernel: &KernelReport| kernel.ratio(builder, Builder::Clang, figure);
            geometric_mean(kernels.iter().map(ratio))
        };
        Self {
            kernels_timed: speedups.clone().flatten().count(),
            speedup: geometric_mean(speedups),
            compile_time: mean_of(|measurement| measurement.compile_seconds),
            text_size: mean_of(|measurement| measurement.text_bytes.map(|bytes| bytes as f64)),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub passed: bool,
    pub runs: u32,
    pub threads: Option<u32>,
    /// Geometric means of our speed-ups.
    pub over_clang: Option<f64>,
    pub over_best_peer: Option<f64>,
    pub over_one_thread: Option<f64>,
    pub relative_to_clang: BTreeMap<Builder, Means>,
    pub kernels: Vec<KernelReport>,
}

impl Report {
    pub fn new(runs: u32, threads: Option<u32>, kernels: Vec<KernelReport>) -> Self {
        let builders: BTreeSet<_> = kernels.iter().flat_map(|k| k.builders.keys()).collect();
        Self {
            passed: kernels.iter().all(KernelReport::passed),
            runs,
            threads,
            over_one_thread: geometric_mean(kernels.iter().map(|kernel| kernel.over_one_thread)),
            over_clang: geometric_mean(kernels.iter().map(|kernel| kernel.over_clang)),
            over_best_peer: geometric_mean(kernels.iter().map(|kernel| kernel.over_best_peer)),
            relative_to_clang: builders
                .into_iter()
                .map(|&builder| (builder, Means::new(builder, &kernels)))
                .collect(),
            kernels,
        }
    }
}

pub fn geometric_mean(ratios: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let logs: Vec<f64> = ratios.flatten().map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use Builder::{Clang, Ours, PlutoGcc, Polly};
    use Status::{Crashed, Differs, Identical};

    fn kernel(name: &str, entries: &[(Builder, f64, Status)]) -> KernelReport {
        let measured = |&(builder, seconds, status): &(Builder, f64, Status)| {
            let mut measurement = Measurement::default();
            measurement.add_run(seconds);
            match status {
                Identical => {}
                Differs => measurement.flag(status, "line 1 of stdout".into()),
                _ => measurement.fail(status, "signal: 11".into()),
            }
            (builder, measurement)
        };
        let kernel = Kernel { name: name.into(), source: name.into(), has_scop_pragma: true };
        KernelReport::new(&kernel, entries.iter().map(measured).collect())
    }

    pub(crate) fn sample() -> Report {
        let first = [
            (Ours, 1.0, Identical),
            (Clang, 8.0, Identical),
            (Polly, 0.5, Crashed),
            (PlutoGcc, 2.0, Differs),
        ];
        let second = [(Ours, 1.0, Identical), (Clang, 2.0, Identical)];
        Report::new(1, None, vec![kernel("first", &first), kernel("second", &second)])
    }

    #[test]
    fn a_peer_that_differs_counts_and_one_that_crashed_does_not() {
        let report = sample();
        assert!(report.passed);
        assert_eq!(report.kernels[0].best_peer, Some(PlutoGcc));
        assert_eq!(report.relative_to_clang[&Polly].kernels_timed, 0);
    }

    #[test]
    fn means_are_geometric() {
        let report = sample();
        assert!((report.over_clang.unwrap() - 4.0).abs() < 1e-12);
        assert!((report.over_best_peer.unwrap() - 2.0).abs() < 1e-12);
    }

    #[test]
    fn wrong_results_and_zero_times_give_no_ratio() {
        let wrong = kernel("wrong", &[(Ours, 1.0, Differs), (Clang, 2.0, Identical)]);
        let zero = kernel("zero", &[(Ours, 0.0, Identical), (Clang, 2.0, Identical)]);
        let report = Report::new(1, None, vec![wrong, zero]);
        assert!(!report.passed);
        assert_eq!(report.over_clang, None);
    }

    #[test]
    fn json_uses_the_names_of_the_command_line() {
        let json = serde_json::to_value(sample()).unwrap();
        let pluto = &json["kernels"][0]["builders"][PlutoGcc.to_string()];
        assert_eq!(pluto["status"], "differs");
        assert_eq!(pluto["seconds"], 2.0);
    }
}
