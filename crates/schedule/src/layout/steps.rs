//! An arrangement as the steps of a script that make it.

use itertools::Itertools;
use jscop_model::Array;

use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;

/// From the order that the problem was made of.
pub(crate) fn script(problem: &Problem, arrangement: &Arrangement) -> Vec<String> {
    let members = arrangement.members();
    let order = (!members.is_sorted()).then(|| format!("order {}", problem.group_name(&members)));
    let history = problem.history.iter().map(|taken| taken.step.clone());
    history.chain(order).chain(steps(problem, arrangement)).collect()
}

pub(crate) fn steps(problem: &Problem, arrangement: &Arrangement) -> Vec<String> {
    let before = |step, body| [vec![step], steps(problem, body)].concat();
    match arrangement {
        Arrangement::Open(_) => Vec::new(),
        Arrangement::Sequence(parts) => {
            parts.iter().flat_map(|part| steps(problem, part)).collect()
        }
        Arrangement::Shared { depth, tile, members, body } => {
            let tile = if *tile > 1 { format!(" {tile}") } else { String::new() };
            before(format!("share {}.{depth}{tile}", problem.group_name(members)), body)
        }
        Arrangement::Strips(strips, body) => before(strips.step.clone(), body),
        Arrangement::Kernel(kernel) if kernel.group.own.is_empty() => Vec::new(),
        Arrangement::Kernel(kernel) => {
            vec![kernel_step(problem, &kernel.members, &kernel.group, &kernel.shape)]
        }
    }
}

pub(crate) fn kernel_step(
    problem: &Problem,
    members: &[usize],
    group: &Group,
    shape: &Shape,
) -> String {
    let (names, first) = (problem.group_name(members), problem.name(members[0]));
    if let Some((_, copies)) = shape.jam.filter(|(rows, _)| !group.parallel.contains(rows)) {
        return format!("interleave {names} {copies}");
    }
    let mut words = vec![format!("kernel {names}")];
    for (word, together) in [("vector", shape.vector), ("jam", shape.jam)] {
        words.extend(together.map(|(depth, count)| format!("{word} {first}.{depth} {count}")));
    }
    if !shape.is_unmarked() && shape.inner != group.sequential() {
        let inner = shape.inner.first().map_or("none".into(), |depth| format!("{first}.{depth}"));
        words.push(format!("inner {inner}"));
    }
    words.extend(shape.unroll.map(|count| format!("unroll {count}")));
    let tile = |depth: &usize| Some(format!("tile {first}.{depth} {}", shape.tile_of(*depth)?));
    words.extend(group.own.iter().filter_map(tile));
    for position in &shape.packed {
        let array = group.patterns[*position].array;
        let reads = group.reads_of(array).collect_vec();
        let number = reads.iter().position(|read| read == position).filter(|_| reads.len() > 1);
        let number = number.map(|number| format!("/{}", number + 1)).unwrap_or_default();
        words.push(format!("pack {}{number}", array_name(problem.scop.arrays(), array)));
    }
    words.join(" ")
}

/// The source's name, if a script can write it and it stands for no other array.
pub(crate) fn array_name(arrays: &[Array], array: usize) -> &str {
    let name = arrays[array].source_name();
    let bearers = arrays.iter().filter(|other| other.source_name() == name || other.name == name);
    let is_word = !name.is_empty() && name.chars().all(|own| own.is_alphanumeric() || own == '_');
    if is_word && bearers.count() == 1 { name } else { &arrays[array].name }
}
