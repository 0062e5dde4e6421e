use itertools::Itertools;
use jscop_schema::{Dependence, DependencesReply};

use super::text::{site, title};

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

pub fn render(reply: &DependencesReply) -> String {
    let dependences = || reply.dependences.iter().flatten();
    let ends = dependences().flat_map(|dependence| [&dependence.source, &dependence.sink]);
    let labelled =
        ends.map(|end| format!("  {} [label={}];\n", quoted(&end.statement), quoted(&site(end))));
    let in_loops = reply.loops.iter().flat_map(|facts| &facts.statements);
    let nodes = in_loops.map(|statement| format!("  {};\n", quoted(statement))).chain(labelled);
    let lines = nodes.chain(dependences().map(edge)).unique().join("");
    format!("digraph {} {{\n  node [shape=box];\n{lines}}}\n", quoted(&reply.name))
}

fn edge(dependence: &Dependence) -> String {
    let in_loops = dependence.vectors.iter().filter(|vector| !vector.distance.is_empty());
    let label = [title(dependence)].into_iter().chain(in_loops.map(ToString::to_string)).join("\n");
    let style = if dependence.reduction { ", style=dashed" } else { "" };
    let [source, sink] = [&dependence.source, &dependence.sink].map(|end| quoted(&end.statement));
    format!("  {source} -> {sink} [label={}{style}];\n", quoted(&label))
}
