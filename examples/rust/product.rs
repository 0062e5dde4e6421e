//! A matrix product over slices, in safe Rust. docs/compiling.md says how to build it.
//!
//! The bounds checks stay in the original loops. The new loops run once a single check has shown
//! that none of them would fail.

use std::time::Instant;

/// Adds `a * b` to `c`. All three are `n` by `n`, row after row.
#[inline(never)]
fn multiply(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

/// Takes the size, and optionally how many elements to leave off `b`, which makes it panic.
fn main() {
    let mut numbers = std::env::args().skip(1).map(|word| word.parse().expect("a number"));
    let (n, missing): (usize, usize) = (numbers.next().unwrap_or(600), numbers.next().unwrap_or(0));
    let a: Vec<f64> = (0..n * n).map(|index| 1.0 / (index % 97 + 3) as f64).collect();
    let b: Vec<f64> = a.iter().rev().skip(missing).copied().collect();
    let mut c = vec![0.0; n * n];

    let start = Instant::now();
    multiply(n, &a, &b, &mut c);
    eprintln!("{:.4} s", start.elapsed().as_secs_f64());

    let digest = c.iter().fold(0u64, |digest, cell| digest.rotate_left(5) ^ cell.to_bits());
    println!("{digest:016x}");
}
