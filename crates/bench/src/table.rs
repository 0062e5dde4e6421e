//! The report as text.

use std::iter::once;

use comfy_table::{CellAlignment, Table, presets};
use itertools::{Itertools, chain};

use crate::report::{KernelReport, Means, Measurement, Report, Status};

const ABSENT: &str = "-";

pub fn render(report: &Report) -> String {
    let verdict = if report.passed && report.runs == 0 {
        String::new()
    } else if report.passed {
        "Our results are identical to clang's.".into()
    } else {
        let failed = report.kernels.iter().filter(|kernel| !kernel.passed());
        let names = failed.map(|kernel| &kernel.name).join(", ");
        format!("FAILED: {names}")
    };
    [costs(report), times(report), notes(report), verdict]
        .iter()
        .filter(|section| !section.is_empty())
        .join("\n\n")
}

fn times(report: &Report) -> String {
    if report.runs == 0 {
        return String::new();
    }
    let title = format!("run ms, best of {}", report.runs);
    let with_threads = |cell: String| report.threads.map(|_| cell);
    let ratios = ["over clang", "over best peer", "best peer"].map(String::from);
    let ratios = chain(with_threads("over one thread".into()), ratios);
    let kernels = report.kernels.iter().map(|kernel| {
        let best_peer = or_absent(kernel.best_peer.map(|peer| peer.to_string()));
        let ratios = [kernel.over_clang, kernel.over_best_peer].map(ratio);
        let scaling = with_threads(ratio(kernel.over_one_thread));
        chain!(kernel_row(report, kernel, time), scaling, ratios, [best_peer]).collect()
    });
    let speedups = means_row(report, "geomean speed-up", |means| ratio(means.speedup));
    let our_means = [report.over_clang, report.over_best_peer].map(ratio);
    let our_means = chain(with_threads(ratio(report.over_one_thread)), our_means);
    let counts = means_row(report, "kernels in the mean", |means| means.kernels_timed.to_string());
    layout(chain!(
        [chain(header(report, &title), ratios).collect()],
        kernels,
        [chain(speedups, our_means).collect(), counts],
    ))
}

fn costs(report: &Report) -> String {
    let kernels = report.kernels.iter();
    layout(chain!(
        [header(report, "compile ms / code KiB")],
        kernels.map(|kernel| kernel_row(report, kernel, cost)),
        [means_row(report, "geomean, times clang's", |means| {
            format!("{} / {}", ratio(means.compile_time), ratio(means.text_size))
        })],
    ))
}

fn notes(report: &Report) -> String {
    let mut notes = Vec::new();
    for kernel in &report.kernels {
        for (builder, measurement) in &kernel.builders {
            if let Some(detail) = &measurement.detail {
                let detail = detail.trim_end().replace('\n', "\n    ");
                let status = describe(measurement.status);
                notes.push(format!("{}, {builder}: {status}: {detail}", kernel.name));
            }
        }
    }
    notes.join("\n")
}

fn header(report: &Report, title: &str) -> Vec<String> {
    let builders = report.relative_to_clang.keys().map(ToString::to_string);
    once(title.into()).chain(builders).collect()
}

fn kernel_row(
    report: &Report,
    kernel: &KernelReport,
    cell: fn(&Measurement) -> Option<String>,
) -> Vec<String> {
    let builders = report.relative_to_clang.keys();
    let cells = builders.map(|builder| or_absent(kernel.builders.get(builder).and_then(cell)));
    once(kernel.name.clone()).chain(cells).collect()
}

fn means_row(report: &Report, title: &str, cell: fn(&Means) -> String) -> Vec<String> {
    let cells = report.relative_to_clang.values().map(cell);
    once(title.into()).chain(cells).collect()
}

fn time(measurement: &Measurement) -> Option<String> {
    let Some(seconds) = measurement.seconds else {
        return Some(describe(measurement.status).into());
    };
    let mark = match measurement.status {
        Status::Differs => "*",
        _ => "",
    };
    let decimals = if seconds < 0.01 { 3 } else { 1 };
    Some(format!("{mark}{:.decimals$}", seconds * 1e3))
}

fn cost(measurement: &Measurement) -> Option<String> {
    let milliseconds = measurement.compile_seconds? * 1e3;
    let kibibytes = |bytes| format!("{:.1}", bytes as f64 / 1024.0);
    let size = or_absent(measurement.text_bytes.map(kibibytes));
    let mark = if measurement.reused { "cached " } else { "" };
    Some(format!("{mark}{milliseconds:.0} / {size}"))
}

fn ratio(ratio: Option<f64>) -> String {
    or_absent(ratio.map(|ratio| format!("{ratio:.2}x")))
}

fn or_absent(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| ABSENT.into())
}

fn describe(status: Status) -> &'static str {
    match status {
        Status::Identical => "identical",
        Status::Differs => "differs from clang's first run (*)",
        Status::Unchecked => "unchecked",
        Status::BuildFailed => "build failed",
        Status::TimedOut => "timed out",
        Status::CutOff => "cut off",
        Status::NotRun => "not run",
        Status::Crashed => "crashed",
    }
}

fn layout(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        if index == 0 {
            column.set_padding((0, 0));
        } else {
            column.set_padding((2, 0));
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::sample;

    #[test]
    fn times_ratios_and_problems_are_shown() {
        let text = render(&sample());
        let squeeze = |line: &str| line.split_whitespace().join(" ");
        let lines = text.lines().map(squeeze).collect_vec();
        for expected in [
            "run ms, best of 1 ours clang polly pluto-gcc over clang over best peer best peer",
            "first 1000.0 8000.0 crashed *2000.0 8.00x 2.00x pluto-gcc",
            "second 1000.0 2000.0 - - 2.00x 2.00x clang",
            "geomean speed-up 4.00x 1.00x - 4.00x 4.00x 2.00x",
            "first, polly: crashed: signal: 11",
            "Our results are identical to clang's.",
        ] {
            assert!(lines.contains(&expected.into()), "{expected}\n{text}");
        }
    }
}
