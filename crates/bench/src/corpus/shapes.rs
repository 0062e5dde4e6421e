//! The sizes and the data at which a nest is timed.

use fastrand::Rng;
use itertools::Itertools;
use serde::Serialize;

use super::templates::Template;

pub(super) const SMALL: [u32; 7] = [1, 2, 3, 5, 8, 16, 64];
/// A large size is the first of these that keeps the nest within its limits.
const LARGE: [u32; 8] = [20_000, 6_000, 1_500, 700, 300, 150, 70, 30];
const MAX_ITERATIONS: u64 = 30_000_000;
pub(super) const MAX_CELLS: u64 = 2_400_000;
/// How many shapes are drawn freely.
const FREE: usize = 6;
/// In cells. For any type, rows so far apart share their sets in the first-level cache.
const COLLIDING_PITCH: u32 = 1024;
const SIZES: [char; 3] = ['n', 'm', 'l'];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Shape {
    /// `n`, `m` and `l`.
    pub sizes: [u32; 3],
    /// The distance between rows, if the nest takes that as a parameter.
    pub pitch: Option<u32>,
    /// The share of the data that takes the nest's branch, if it has one.
    pub taken: Option<f64>,
    /// About how many each array has.
    #[serde(skip)]
    pub(super) cells: u64,
}

/// All sizes large; each small size for each extent, beside others at random; and some more.
pub(super) fn draw(template: &Template, has_pitch: bool, rng: &mut Rng) -> Vec<Shape> {
    let is_used = |size: &usize| {
        template.loops.contains(SIZES[*size])
            || template.body.contains(&format!("+= {}", SIZES[*size]))
    };
    let mut any = || SMALL.get(rng.u32(..11) as usize).copied();
    let mut wishes = vec![[None; 3]];
    for (size, small) in (0..3).filter(is_used).cartesian_product(SMALL) {
        let wish = [0, 1, 2].map(|other| if other == size { Some(small) } else { any() });
        let least = wish.map(|size| size.unwrap_or(LARGE[LARGE.len() - 1]));
        let beside_small = [0, 1, 2].map(|other| Some(if other == size { small } else { 3 }));
        wishes.push(if fits(template, least, cells(template, least)) {
            wish
        } else {
            beside_small
        });
    }
    wishes.extend((0..FREE).map(|_| [any(), any(), any()]));
    let shape = |(number, wish): (usize, [Option<u32>; 3])| {
        let wish = [0, 1, 2].map(|size| if is_used(&size) { wish[size] } else { Some(1) });
        let taken = template.body.contains("taken").then_some([0.0, 0.02, 1.0][number % 3]);
        let with = |large| {
            let sizes = wish.map(|size| size.unwrap_or(large));
            let widest = sizes.into_iter().max().unwrap_or(1) + 2 + sizes[2];
            let unit = if number % 4 == 0 { COLLIDING_PITCH } else { 1 };
            let pitch = has_pitch.then(|| widest.next_multiple_of(unit));
            let pitched = pitch.map_or(1, |pitch| u64::from(pitch) * u64::from(widest));
            Shape { sizes, pitch, taken, cells: cells(template, sizes).max(pitched) }
        };
        LARGE.into_iter().map(with).find(|shape| fits(template, shape.sizes, shape.cells))
    };
    let mut shapes = Vec::new();
    for shape in wishes.into_iter().enumerate().filter_map(shape) {
        shapes.extend((!shapes.contains(&shape)).then_some(shape));
    }
    shapes
}

fn fits(template: &Template, sizes: [u32; 3], cells: u64) -> bool {
    cells <= MAX_CELLS && product(template.loops, sizes) <= MAX_ITERATIONS
}

/// Of the largest array.
fn cells(template: &Template, sizes: [u32; 3]) -> u64 {
    template.arrays.split(' ').map(|array| product(array, sizes)).max().unwrap_or(1)
}

fn product(factors: &str, sizes: [u32; 3]) -> u64 {
    let factor = |letter: char| {
        let size = SIZES.iter().position(|size| *size == letter).map(|size| sizes[size]);
        u64::from(size.or(letter.to_digit(10)).unwrap_or(1))
    };
    factors.chars().map(factor).product()
}
