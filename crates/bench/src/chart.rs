//! The report as a picture: for each kernel, our speed-up over clang and that of the best peer.

use itertools::Itertools;
use svg::Document;
use svg::node::element::{Circle, Group, Line, Rectangle, Text};

use crate::report::{Report, geometric_mean};

const ROW_HEIGHT: f64 = 18.0;
const PLOT_WIDTH: f64 = 540.0;
/// Room for the legend and the axis above the rows, and for a label after the rightmost dot.
const TOP: f64 = 58.0;
const RIGHT: f64 = 56.0;
const CHARACTER_WIDTH: f64 = 7.0;
const OURS: &str = "#0b62b0";
const PEER: &str = "#d9730d";
const INK: &str = "#333333";
const GRID: &str = "#dddddd";

struct Row<'a> {
    name: &'a str,
    ours: f64,
    peer: f64,
}

/// Places a speed-up on a logarithmic axis between two powers of two.
struct Axis {
    left: f64,
    lowest: i32,
    highest: i32,
}

impl Axis {
    fn x(&self, speedup: f64) -> f64 {
        let doublings = speedup.log2() - f64::from(self.lowest);
        (self.left + PLOT_WIDTH * doublings / f64::from(self.highest - self.lowest)).round()
    }
}

/// `None` if no kernel has both times.
pub fn render(report: &Report) -> Option<String> {
    let rows = rows(report)?;
    let (least, most) = rows.iter().flat_map(|row| [row.ours, row.peer]).minmax().into_option()?;
    let longest = rows.iter().map(|row| row.name.chars().count()).max()?;
    let axis = Axis {
        left: 24.0 + CHARACTER_WIDTH * longest as f64,
        lowest: (least.log2().floor() as i32).min(0),
        highest: (most.log2().ceil() as i32).max(1),
    };
    let (width, height) =
        (axis.left + PLOT_WIDTH + RIGHT, TOP + ROW_HEIGHT * (rows.len() as f64 + 1.0));
    let mut document = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .add(Rectangle::new().set("width", width).set("height", height).set("fill", "white"))
        .add(legend(report, axis.left));
    for power in axis.lowest..=axis.highest {
        let speedup = f64::from(power).exp2();
        let (x, colour) = (axis.x(speedup), if power == 0 { INK } else { GRID });
        document = document
            .add(line((x, TOP - 10.0), (x, height - 6.0), colour))
            .add(text(&format!("{speedup}x"), (x, TOP - 20.0), INK).set("text-anchor", "middle"));
    }
    for (position, row) in rows.iter().enumerate() {
        let is_mean = position + 1 == rows.len();
        let y = TOP + ROW_HEIGHT * (position as f64 + if is_mean { 0.5 } else { 0.0 });
        let weight = if is_mean { "bold" } else { "normal" };
        document = document.add(draw(row, &axis, y).set("font-weight", weight));
    }
    Some(format!("{document}\n"))
}

/// The greatest speed-up first, and the mean last.
fn rows(report: &Report) -> Option<Vec<Row<'_>>> {
    let rows = report.kernels.iter().filter_map(|kernel| {
        let ours = kernel.over_clang?;
        Some(Row { name: &kernel.name, ours, peer: ours / kernel.over_best_peer? })
    });
    let mut rows = rows.sorted_by(|a, b| b.ours.total_cmp(&a.ours)).collect_vec();
    let mean = |of: fn(&Row) -> f64| geometric_mean(rows.iter().map(|row| Some(of(row))));
    let mean =
        Row { name: "geometric mean", ours: mean(|row| row.ours)?, peer: mean(|row| row.peer)? };
    rows.push(mean);
    Some(rows)
}

fn draw(row: &Row, axis: &Axis, y: f64) -> Group {
    let (ours, peer) = (axis.x(row.ours), axis.x(row.peer));
    let decimals = usize::from(row.ours < 10.0);
    Group::new()
        .add(text(row.name, (axis.left - 12.0, y), INK).set("text-anchor", "end"))
        .add(line((peer, y), (ours, y), "#9db8d0").set("stroke-width", 2))
        .add(dot((peer, y), PEER).set("r", 5))
        .add(dot((ours, y), OURS))
        .add(text(&format!("{:.decimals$}x", row.ours), (ours.max(peer) + 9.0, y), OURS))
}

fn legend(report: &Report, left: f64) -> Group {
    let title = match report.threads {
        None => "Speed-up over clang".into(),
        Some(threads) => format!("Speed-up over clang, on {threads} threads"),
    };
    let key = |group: Group, (x, name, colour)| {
        group.add(dot((left + x, 14.0), colour)).add(text(name, (left + x + 9.0, 14.0), INK))
    };
    let title = Group::new().add(text(&title, (left, 14.0), INK).set("font-weight", "bold"));
    [(330.0, "polly-jscop", OURS), (440.0, "the best peer", PEER)].into_iter().fold(title, key)
}

/// `y` is the middle of the letters.
fn text(words: &str, (x, y): (f64, f64), colour: &str) -> Text {
    Text::new(words).set("x", x).set("y", y + 4.0).set("fill", colour)
}

fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str) -> Line {
    Line::new().set("x1", x1).set("y1", y1).set("x2", x2).set("y2", y2).set("stroke", colour)
}

fn dot((x, y): (f64, f64), colour: &str) -> Circle {
    Circle::new().set("cx", x).set("cy", y).set("r", 4).set("fill", colour)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::sample;

    #[test]
    fn kernels_are_sorted_and_their_names_stay_text() {
        let mut report = sample();
        report.kernels.reverse();
        report.kernels[0].name = "a<b>&c".into();
        let chart = render(&report).unwrap();
        let position = |text| chart.find(text).unwrap_or_else(|| panic!("{text}\n{chart}"));
        let order = ["first", "8.0x", "a&lt;b&gt;&amp;c", "2.0x", "geometric mean", "4.0x"];
        assert!(order.map(position).is_sorted(), "{chart}");
    }
}
