use itertools::Itertools;
use jscop_schema::{Analysis, Dependence, DependencesReply, Site};

pub fn render(reply: &DependencesReply) -> String {
    let analysis = if reply.analysis == Analysis::Value { "Value" } else { "Memory" };
    let dependences = match (&reply.reason, reply.dependences.as_deref()) {
        (Some(reason), _) => format!("  unknown ({reason})\n"),
        (None, None | Some([])) => "  none\n".into(),
        (None, Some(all)) => all.iter().map(entry).unique().join(""),
    };
    let loops = reply.loops.iter().map(|facts| {
        format!("  {}{}: {}\n", "  ".repeat(facts.depth), facts.name, facts.parallelism)
    });
    let loops = if reply.loops.is_empty() { "  none\n".into() } else { loops.collect::<String>() };
    let of = if reply.name.is_empty() { String::new() } else { format!(" of {}", reply.name) };
    format!("{analysis}-based dependences{of}:\n{dependences}Loops:\n{loops}")
}

/// Such as `RAW on sum (reduction)`.
pub fn title(dependence: &Dependence) -> String {
    let reduction = if dependence.reduction { " (reduction)" } else { "" };
    format!("{} on {}{reduction}", dependence.kind, dependence.variable)
}

pub fn site(site: &Site) -> String {
    match (&site.file, site.line) {
        (Some(file), Some(line)) => format!("{} ({file}:{line})", site.statement),
        _ => site.statement.clone(),
    }
}

fn entry(dependence: &Dependence) -> String {
    let Dependence { source, sink, relation, vectors, .. } = dependence;
    let in_loops = vectors.iter().filter(|vector| !vector.distance.is_empty());
    let vectors = in_loops.map(|vector| format!("    {vector}\n")).join("");
    format!(
        "  {}: {} -> {}\n{vectors}    {relation}\n",
        title(dependence),
        site(source),
        site(sink)
    )
}
