//! What the tuned scheduler decides when nothing forces it.

use std::fs;
use std::path::Path;

use jscop_tests::{polly_jscop, repository, succeed};
use rstest::rstest;

fn explain(source: &Path, level: &str) -> String {
    let output =
        succeed(polly_jscop().arg("explain").arg(source).args(["--", &format!("-march={level}")]));
    String::from_utf8(output.stdout).unwrap()
}

fn explain_loops(loops: &str) -> String {
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let prelude = "#define FOR(i, n) for (int i = 0; i < n; i++)\n";
    let signature = "void f(int n, int m, double *a, double *b, double *c, double *restrict t)";
    fs::write(&source, format!("{prelude}{signature} {{ {loops} }}")).unwrap();
    explain(source.path(), "x86-64-v4")
}

#[rstest]
fn products_and_filters_get_a_vector_kernel(
    #[values(
        "batched_matmul",
        "contract_mode",
        "contract_pair",
        "conv2d",
        "dense_relu",
        "distances",
        "fir",
        "gemm_strided",
        "gram_lower",
        "matmul",
        "matmul_ikj",
        "matmul_int",
        "matmul_nt",
        "matmul_tn"
    )]
    example: &str,
    #[values("x86-64", "x86-64-v4")] level: &str,
) {
    let report = explain(&repository().join(format!("examples/kernels/{example}.c")), level);
    assert!(report.contains("is optimized") && report.contains("lanes"), "{report}");
}

#[rstest]
#[case::transposed_operand(
    "FOR(i, n) FOR(j, n) FOR(k, n) c[i * n + j] += a[i * n + k] * b[j * n + k];",
    "packed"
)]
#[case::row_sums(
    "FOR(i, n) FOR(j, n) c[i] += a[i * n + j] * b[j];",
    "loop 0 in 16 lanes, loop 1 unrolled"
)]
#[case::column_sums("FOR(j, n) FOR(i, n) c[j] += a[i * n + j];", "loop 0 in")]
#[case::reused_row(
    "FOR(i, n) { FOR(j, n) { t[j] = 0; FOR(k, n) t[j] += a[i * n + k] * b[k * n + j]; } FOR(j, n) a[i * n + j] = t[j]; }",
    "`t` is private"
)]
#[case::factorization(
    "FOR(i, n) { FOR(j, i) { FOR(k, j) a[i * n + j] -= a[i * n + k] * a[k * n + j]; a[i * n + j] /= a[j * n + j]; } \
     for (int j = i; j < n; j++) FOR(k, i) a[i * n + j] -= a[i * n + k] * a[k * n + j]; }",
    "`a` packed"
)]
#[case::time_tiles(
    "FOR(s, 99) { FOR(i, n) FOR(j, n - 1) b[i * n + j] = a[i * n + j] + a[i * n + j + 1] + a[i * n + n + j]; \
     FOR(i, n) FOR(j, n - 1) a[i * n + j] = b[i * n + j]; }",
    "the sweeps of loop 0 tiled"
)]
#[case::trailing_rows(
    "FOR(i, n) FOR(j, n - 2) a[i * n + n + j + 1] = (a[i * n + n + j] + a[i * n + j + 2]) / b[j];",
    "each row trailing the last by 2"
)]
#[case::fused_streams(
    "FOR(i, n) { FOR(j, n) t[i] += a[i * n + j] * b[j]; FOR(j, n) c[j] += a[i * n + j] * t[i]; }",
    "fused by strips of rows"
)]
#[case::saved_pivots(
    "FOR(k, n) FOR(i, n) FOR(j, n) a[i * n + j] += a[i * n + k] * a[k * n + j];",
    "the recurrence of loop 0 is cut into blocks"
)]
#[case::resident_panel(
    "FOR(k, n) for (int j = k + 1; j < n; j++) { double s = 0; FOR(i, n) s += a[i * n + k] * a[i * n + j]; \
     FOR(i, n) a[i * n + j] -= s * a[i * n + k]; }",
    "in packed panels"
)]
#[case::interior(
    "FOR(i, n) FOR(j, n) FOR(k, n / 64) c[i * n + j] += b[k] * a[i * n + (j + k < n ? j + k : n - 1)];",
    "the borders are cut off"
)]
#[case::range_of_rows(
    "for (int i = m; i < n; i++) FOR(j, n) FOR(k, n) c[i * n + j] += a[i * n + k] * b[k * n + j];",
    "loop 0 jammed"
)]
#[case::window_without_weights(
    "FOR(i, n) FOR(j, n) FOR(y, m) FOR(x, m) t[i * n + j] += a[(i + y) * (n + m) + j + x];",
    "loop 0 jammed"
)]
#[case::padded_window(
    "FOR(i, n) FOR(k, m) if (i + k - m / 2 >= 0 && i + k - m / 2 < n) t[i] += b[k] * a[i + k - m / 2];",
    "loop 0 in"
)]
#[case::roots_that_may_set_errno(
    "FOR(i, n) FOR(j, n) t[i] += __builtin_sqrt(a[i] - b[j]);",
    "loop 0 in"
)]
#[case::transpose_with_whole_stores(
    "FOR(i, n) FOR(j, m) t[j * n + i] = a[i * m + j];",
    "loop 0 in"
)]
#[case::stream("FOR(i, n) FOR(j, n) c[i * n + j] = a[i * n + j] + b[j];", "is left alone")]
fn each_mechanism_is_chosen_where_it_pays(#[case] loops: &str, #[case] expected: &str) {
    let report = explain_loops(loops);
    assert!(report.contains(expected), "{report}");
}

#[test]
fn a_sweep_that_only_reads_ahead_is_no_recurrence() {
    let report = explain_loops("FOR(s, n) FOR(j, n - s) t[j] = 0.4 * t[j] + 0.6 * t[j + 1];");
    assert!(report.contains("f.0") && !report.contains("trailing"), "{report}");
}

#[rstest]
#[case::outer_loop_that_only_repeats("FOR(s, m) FOR(j, n) c[j] = a[j] * b[j], t[j] = a[j] + b[j];")]
#[case::repeated_scan("FOR(s, m) { *t = *a; FOR(j, n) t[j + 1] = t[j] + a[j + 1]; }")]
#[case::sum_beside_a_stencil(
    "double s = 0; FOR(i, n) FOR(j, m) { double v = (a[i * m + j] * b[i * m + j] + a[i * m + m + j] * c[i * m + j]) \
     * b[i * m + m + j] - a[i * m + j + 1] * c[j]; s += v * v; t[i * m + j] = v + 1; } *t = s;"
)]
fn what_would_lose_is_left_alone(#[case] loops: &str) {
    let report = explain_loops(loops);
    assert!(report.contains("f.0 is left alone") && !report.contains("is optimized"), "{report}");
}

#[test]
fn the_bytes_of_a_small_copy_get_no_lanes_of_their_own() {
    let report = explain_loops(
        "FOR(i, n) FOR(j, m) __builtin_memcpy((char *)t + 3 * (i * m + j), (char *)a + 4 * (i * m + j), 3);",
    );
    assert!(report.contains("loop 1 in 32 lanes, loop 2 jammed by 3"), "{report}");
}

#[test]
fn a_schedule_is_kept_from_rows_that_collide_in_the_cache() {
    let report = explain_loops(
        "FOR(i, n) { double s = 0; FOR(j, n) t[i * m + j] = s = s * *b + a[i * m + j]; }",
    );
    assert!(report.contains("lanes") && report.contains("floord(m, 256)"), "{report}");
}

#[test]
fn planes_a_product_of_sizes_apart_get_no_test_for_collisions() {
    let report = explain_loops(
        "float *x = (float *)a; long w = m; for (int i = 1; i < n - 1; i++) for (int j = 1; j < w - 1; j++) \
         for (int k = 1; k < w - 1; k++) \
         x[(i * w + j) * w + k] = (x[(i * w + j) * w + k - 1] - x[(i * w + j + 1) * w + k]) * 0.5f;",
    );
    assert!(report.contains("f.0 is optimized"), "{report}");
}

#[test]
fn calibrate_sets_a_forecast_beside_each_measurement() {
    let output = succeed(polly_jscop().args(["calibrate", "--only", "layer_0", "--json"]));
    let cases: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        cases.iter().all(|case| case["isAlike"] == true && case["measured"].as_f64() > Some(0.0))
    );
    let expected: Vec<_> = cases.iter().map(|case| case["expected"].as_f64().unwrap()).collect();
    assert!(expected[0] > 2.0 && expected.contains(&1.0), "{expected:?}");
}
