//! Each template in several spellings.

use fastrand::Rng;
use regex::{Captures, Regex};

use super::shapes::{self, Shape};
use super::templates::{TEMPLATES, Template};

const SPELLINGS: usize = 4;
/// One template in so many is not looked at while the cost model is fitted.
const HELD_OUT: usize = 3;

pub struct Nest {
    /// That of its function.
    pub name: String,
    pub is_held_out: bool,
    pub shapes: Vec<Shape>,
    /// The macros and the function.
    pub(super) text: String,
}

/// The same on every machine.
pub fn nests() -> Vec<Nest> {
    let choice = Regex::new("<<(.*?)>>([^>|]|$)").expect("it is valid");
    let of_template = |(number, template): (usize, &'static Template)| {
        let choice = choice.clone();
        (0..SPELLINGS).map(move |spelling| {
            let mut rng = Rng::with_seed((number * SPELLINGS + spelling) as u64);
            let pick = |found: &Captures| {
                let options: Vec<_> = found[1].split('|').collect();
                format!("{}{}", options[rng.u32(..options.len() as u32) as usize], &found[2])
            };
            let body = choice.replace_all(template.body, pick);
            let (name, has_pitch) = (format!("{}_{spelling}", template.name), rng.u8(..3) == 0);
            Nest {
                text: function(
                    &name,
                    &body,
                    template.types[spelling % template.types.len()],
                    has_pitch,
                    &mut rng,
                ),
                shapes: shapes::draw(template, has_pitch && body.contains("AT("), &mut rng),
                is_held_out: number % HELD_OUT == HELD_OUT - 1,
                name,
            }
        })
    };
    TEMPLATES.iter().enumerate().flat_map(of_template).collect()
}

fn function(name: &str, body: &str, element: &str, has_pitch: bool, rng: &mut Rng) -> String {
    let cell = match (has_pitch, rng.bool()) {
        (true, _) => "p[(i) * pitch + (j)]",
        (false, true) => "p[(i) * (w) + (j)]",
        (false, false) => "((T(*)[w])p)[i][j]",
    };
    let index = if rng.bool() { "int" } else { "long" };
    // A subscript from data is only modelled in an array that is known to be apart.
    let own = if rng.bool() || body.contains("order") { "restrict" } else { "" };
    format!(
        "#define T {element}\n#define I {index}\n#define AT(p, i, j, w) {cell}\n\
         NEST({name}, {own}) {{ {body} }}\n#undef T\n#undef I\n#undef AT\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_choice_is_made_and_every_size_is_tried() {
        let all = nests();
        assert!(all.len() >= 150 && all.iter().any(|nest| nest.is_held_out));
        for nest in all {
            assert!(!nest.text.contains("<<") && !nest.text.contains('|'), "{}", nest.text);
            for size in shapes::SMALL {
                assert!(nest.shapes.iter().any(|shape| shape.sizes[0] == size), "{}", nest.name);
            }
        }
    }
}
