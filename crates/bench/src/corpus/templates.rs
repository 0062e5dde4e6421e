//! The kinds of nests in the corpus.
//!
//! A body reads `a` and `b` and may write `c` and `d`, all of the type `T`. Its sizes are `n`, `m`
//! and `l`, of the type `I`. `AT` is a cell of a matrix with so many columns, `r` is some number, and
//! `taken` is above the share of the data that is to take a branch. `<<x|y>>` is a random choice.

pub(super) struct Template {
    pub name: &'static str,
    /// The sizes whose product bounds the iterations.
    pub loops: &'static str,
    /// The same for the cells of each array, roughly.
    pub arrays: &'static str,
    pub types: &'static [&'static str],
    pub body: &'static str,
}

const FLOAT: &[&str] = &["double", "float"];
const ANY: &[&str] = &["double", "float", "unsigned", "double"];
const NARROW: &[&str] = &["double", "float", "unsigned char", "unsigned short"];

pub(super) const TEMPLATES: &[Template] = &[
    Template {
        name: "product",
        loops: "nml",
        arrays: "nl lm nm",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) { T s = 0; FOR(k, l) s += <<AT(a, i, k, l)|AT(a, k, i, n)>> * \
            <<AT(b, k, j, m)|AT(b, j, k, l)>>; AT(c, i, j, m) = <<s|s > r ? s : r|s + r * AT(c, i, \
            j, m)>>; }",
    },
    Template {
        name: "update",
        loops: "nml",
        arrays: "nl lm nm",
        types: ANY,
        body: "<<FOR(i, n) FOR(k, l) FOR(j, m)|FOR(k, l) FOR(i, n) FOR(j, m)|FOR(j, m) FOR(k, l) \
            FOR(i, n)|FOR(i, n) FOR(j, m) FOR(k, l)>> AT(c, i, j, m) += AT(a, i, k, l) * AT(b, k, \
            j, m);",
    },
    Template {
        name: "layer",
        loops: "nml",
        arrays: "nl lm nm",
        types: FLOAT,
        body: "FOR(i, n) FOR(j, m) { T s = b[j]; FOR(k, l) s += AT(a, i, k, l) * <<AT(b, k, j, \
            m)|AT(b, j, k, l)>>; AT(c, i, j, m) = <<s > 0 ? s : 0|s / (1 + s)|s * s>>; }",
    },
    Template {
        name: "row_dots",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) { T s = <<0|c[i]>>; FOR(j, m) s += AT(a, i, j, m) * <<b[j]|AT(a, i, j, \
            m)|AT(b, i, j, m)>>; c[i] = s; }",
    },
    Template {
        name: "column_sums",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "<<FOR(j, m) FOR(i, n)|FOR(i, n) FOR(j, m)>> c[j] += AT(a, i, j, m)<<| * b[i]>>;",
    },
    Template {
        name: "row_extremes",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) { T s = b[i]; FOR(j, m) s = AT(a, i, j, m) <<>|< >> s ? AT(a, i, j, m) : s; \
            c[i] = s; }",
    },
    Template {
        name: "elementwise",
        loops: "nm",
        arrays: "nm",
        types: NARROW,
        body: "<<FOR(i, n) FOR(j, m)|FOR(j, m) FOR(i, n)>> AT(c, i, j, m) = AT(a, i, j, m) <<+|*>> \
            <<b[j]|b[i]|AT(b, i, j, m)>>;",
    },
    Template {
        name: "transpose",
        loops: "nm",
        arrays: "nm",
        types: NARROW,
        body: "FOR(i, n) FOR(j, m) <<AT(c, j, i, n) = AT(a, i, j, m)|AT(c, i, j, m) = AT(a, j, i, \
            n)|AT(c, i, j, m) = AT(a, j, i, n) + AT(b, i, j, m)>>;",
    },
    Template {
        name: "normalize",
        loops: "nm",
        arrays: "nm",
        types: FLOAT,
        body: "FOR(i, n) { T s = 1; FOR(j, m) s += AT(a, i, j, m)<<| * AT(a, i, j, m)>>; s = 1 / s; \
            FOR(j, m) AT(c, i, j, m) = AT(a, i, j, m) * s<<| * b[j]>>; }",
    },
    Template {
        name: "stencil",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) AT(c, i, j, m) = AT(a, i, j + 1, m + 2) + AT(a, i + 2, j + 1, m + \
            2) + AT(a, i + 1, j, m + 2) + AT(a, i + 1, j + 2, m + 2)<<| - r * AT(a, i + 1, j + 1, \
            m + 2)>>;",
    },
    Template {
        name: "sweeps",
        loops: "lnm",
        arrays: "nm",
        types: FLOAT,
        body: "FOR(t, l) { FOR(i, n) FOR(j, m) AT(d, i + 1, j + 1, m + 2) = (AT(c, i, j + 1, m + 2) + \
            AT(c, i + 2, j + 1, m + 2) + AT(c, i + 1, j, m + 2) + AT(c, i + 1, j + 2, m + 2)) / 4; \
            FOR(i, n) FOR(j, m) AT(c, i + 1, j + 1, m + 2) = AT(d, i + 1, j + 1, m + 2)<<| * r + \
            AT(a, i, j, m)>>; }",
    },
    Template {
        name: "residual",
        loops: "nm",
        arrays: "nm",
        types: FLOAT,
        body: "T s = 0; FOR(i, n) FOR(j, m) { T v = AT(b, i, j, m) * (AT(a, i, j + 1, m + 2) + AT(a, \
            i + 2, j + 1, m + 2) + AT(a, i + 1, j, m + 2) + AT(a, i + 1, j + 2, m + 2)) - AT(a, i \
            + 1, j + 1, m + 2); s += v<<| * v>>; AT(c, i, j, m) = v * r; } d[0] = s;",
    },
    Template {
        name: "clamped",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) { T s = 0; for (int u = -1; u < 2; u++) for (int v = -1; v < 2; \
            v++) { I y = i + u < 0 ? 0 : i + u >= n ? n - 1 : i + u, x = j + v < 0 ? 0 : j + v >= \
            m ? m - 1 : j + v; s += AT(a, y, x, m)<<| * b[u * 3 + v + 4]>>; } AT(c, i, j, m) = s; \
            }",
    },
    Template {
        name: "filter",
        loops: "nm",
        arrays: "n m",
        types: ANY,
        body: "FOR(i, n) { T s = 0; FOR(k, m) s += a[<<i + k|i + m - k>>] * b[k]; c[i] = s; }",
    },
    Template {
        name: "window",
        loops: "nmll",
        arrays: "nm ll",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) { T s = 0; FOR(y, l) FOR(x, l) s += AT(a, i + y, j + x, m + l)<<| \
            * b[y * l + x]>>; AT(c, i, j, m) = s; }",
    },
    Template {
        name: "row_scan",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) { T s = 0; FOR(j, m) AT(c, i, j, m) = s = <<s|s * r>> + AT(a, i, j, m); }",
    },
    Template {
        name: "column_scan",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "<<FOR(j, m) FOR(i, n)|FOR(i, n) FOR(j, m)>> AT(c, i + 1, j, m) = AT(c, i, j, m)<<| * \
            r>> + AT(a, i, j, m);",
    },
    Template {
        name: "relaxation",
        loops: "nm",
        arrays: "nm",
        types: FLOAT,
        body: "FOR(i, n) FOR(j, m) AT(c, i + 1, j + 1, m + 2) = (AT(c, i, j + 1, m + 2) + AT(c, i + \
            1, j, m + 2)<<| + AT(c, i + 2, j + 1, m + 2) + AT(c, i + 1, j + 2, m + 2)>>) * (T).25 \
            + AT(a, i, j, m);",
    },
    Template {
        name: "forces",
        loops: "nm",
        arrays: "n m",
        types: FLOAT,
        body: "FOR(i, n) { T s = 0; FOR(j, m) { T x = a[i] - b[j]; s += <<x * x|x / (x * x + 1)|x / \
            ROOT(x * x + 1)>>; } c[i] = s; }",
    },
    Template {
        name: "cutoff",
        loops: "nm",
        arrays: "n m",
        types: FLOAT,
        body: "FOR(i, n) { T s = 0; FOR(j, m) { T x = a[i] - b[j]; if (x * x < taken * taken) s \
            += <<x|x / (x * x + 1)|x / ROOT(x * x + 1) / (x + 2)>>; } c[i] = s; }",
    },
    Template {
        name: "masked_product",
        loops: "nml",
        arrays: "nl lm nm",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) { T s = 0; FOR(k, l) if (<<AT(b, k, j, m)|AT(a, i, k, l)>> < \
            taken) s += AT(a, i, k, l) * AT(b, k, j, m); AT(c, i, j, m) = s; }",
    },
    Template {
        name: "masked_store",
        loops: "nm",
        arrays: "nm",
        types: NARROW,
        body: "<<FOR(i, n) FOR(j, m)|FOR(j, m) FOR(i, n)>> if (AT(a, i, j, m) < taken) AT(c, i, j, m) \
            = AT(b, i, j, m)<<| + b[j]>>;",
    },
    Template {
        name: "nearest",
        loops: "nml",
        arrays: "nl ml",
        types: FLOAT,
        body: "FOR(i, n) { T least = 1e9f, where = 0; FOR(j, m) { T s = 0; FOR(k, l) { T x = AT(a, i, \
            k, l) - AT(b, j, k, l); s += x * x; } if (s < least) least = s, where = j; } c[i] = \
            <<where|least>>; }",
    },
    Template {
        name: "components",
        loops: "nm",
        arrays: "nm5",
        types: FLOAT,
        body: "enum { K = <<2|3|4|5>> }; FOR(i, n) FOR(j, m) { const T *p = &a[(i * m + j) * K]; T *q \
            = &c[(i * m + j) * K], x = AT(b, i, j, m) <<*|/>> (p[0] + 1); for (int k = 0; k < K; \
            k++) q[k] = p[k] * x + p[K - 1 - k]; }",
    },
    Template {
        name: "channels",
        loops: "nm",
        arrays: "nm5",
        types: NARROW,
        body: "enum { K = <<2|3|4>> }; FOR(i, n) FOR(j, m) <<for (int k = 0; k < K; k++) c[(k * n + \
            i) * m + j] = a[(i * m + j) * K + k]|AT(c, i, j, m) = a[(i * m + j) * K] + a[(i * m + \
            j) * K + K - 1]|__builtin_memcpy(&c[(i * m + j) * 3], &a[(i * m + j) * 4], 3 * \
            sizeof(T))>>;",
    },
    Template {
        name: "neighbours",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) AT(c, i, j, m) += AT(b, i, j, m) * <<AT(a, order[i], j, m)|AT(a, \
            i, order[j], m)|(AT(a, order[i], j, m) + AT(a, i, order[j], m))>>;",
    },
    Template {
        name: "passes",
        loops: "ln",
        arrays: "n",
        types: ANY,
        body: "FOR(t, l) <<FOR(i, n) { c[i] = a[i] * b[i]; d[i] = a[i] + b[i]; }|FOR(i, n) c[i] = \
            c[i] * r + a[i]|FOR(i, n) c[i + 1] = c[i] + a[i]>>;",
    },
    Template {
        name: "rod",
        loops: "ln",
        arrays: "n",
        types: FLOAT,
        body: "FOR(t, l) { FOR(i, n) d[i + 1] = (c[i] + c[i + 1] + c[i + 2]) <</ 4|* (T).3>>; FOR(i, \
            n) c[i + 1] = (d[i] + d[i + 2]) / 2; }",
    },
    Template {
        name: "gram",
        loops: "nnm",
        arrays: "nm nn",
        types: ANY,
        body: "FOR(i, n) FOR(j, i + 1) { T s = 0; FOR(k, m) s += <<AT(a, i, k, m) * AT(a, j, k, \
            m)|AT(a, k, i, n) * AT(a, k, j, n)>>; AT(c, i, j, n) = s; }",
    },
    Template {
        name: "substitution",
        loops: "nnm",
        arrays: "nm nn",
        types: FLOAT,
        body: "<<FOR(j, m) FOR(i, n) FOR(k, i)|FOR(i, n) FOR(k, i) FOR(j, m)|FOR(i, n) FOR(j, m) \
            FOR(k, i)>> AT(c, i, j, m) -= AT(a, i, k, n) * AT(c, k, j, m);",
    },
    Template {
        name: "triangular_solve",
        loops: "nn",
        arrays: "nn",
        types: FLOAT,
        body: "FOR(i, n) { T s = b[i]; FOR(k, i) s -= <<AT(a, i, k, n)|AT(a, k, i, n)>> * c[k]; c[i] \
            = s / (1 + AT(a, i, i, n)); }",
    },
    Template {
        name: "elimination",
        loops: "nnn",
        arrays: "nn",
        types: FLOAT,
        body: "FOR(k, n) for (I i = k + 1; i < n; i++) { AT(c, i, k, n) <</=|*=>> AT(c, k, k, n); for \
            (I j = k + 1; j < n; j++) AT(c, i, j, n) -= AT(c, i, k, n) * AT(c, k, j, n); }",
    },
    Template {
        name: "paths",
        loops: "nnn",
        arrays: "nn",
        types: ANY,
        body: "FOR(k, n) FOR(i, n) FOR(j, n) { T way = AT(c, i, k, n) + AT(c, k, j, n); <<AT(c, i, j, \
            n) = way < AT(c, i, j, n) ? way : AT(c, i, j, n)|if (way < AT(c, i, j, n)) AT(c, i, j, \
            n) = way>>; }",
    },
    Template {
        name: "alignment",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n) FOR(j, m) { T up = AT(c, i, j + 1, m + 1), left = AT(c, i + 1, j, m + 1), \
            both = AT(c, i, j, m + 1) + (a[i] <<==|< >> b[j]); T best = up > left ? up : left; \
            AT(c, i + 1, j + 1, m + 1) = best > both ? best : both; }",
    },
    Template {
        name: "batch",
        loops: "lnm",
        arrays: "lnm",
        types: ANY,
        body: "FOR(t, l) FOR(i, n) { T s = 0; FOR(j, m) s += a[(t * n + i) * m + j] * b[<<t * m + \
            j|j>>]; c[t * n + i] = s; }",
    },
    Template {
        name: "polynomial",
        loops: "nm",
        arrays: "n m",
        types: FLOAT,
        body: "FOR(i, n) { T s = 0; FOR(k, m) s = s * <<a[i]|(a[i] - r)>> + b[k]; c[i] = s; }",
    },
    Template {
        name: "rank_one",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "<<FOR(i, n) FOR(j, m)|FOR(j, m) FOR(i, n)>> AT(c, i, j, m) += a[i] * b[j]<<| + b[i] * \
            a[j]>>;",
    },
    Template {
        name: "two_products",
        loops: "nm",
        arrays: "nm",
        types: FLOAT,
        body: "FOR(i, n) { T s = 0; FOR(j, m) s += AT(a, i, j, m) * b[j]; FOR(j, m) c[j] += AT(a, i, \
            j, m) * <<s|b[i]>>; d[i] = s; }",
    },
    Template {
        name: "distances",
        loops: "nml",
        arrays: "nl ml nm",
        types: NARROW,
        body: "FOR(i, n) FOR(j, m) { T s = 0; FOR(k, l) { T x = AT(a, i, k, l), y = <<AT(b, j, k, \
            l)|AT(b, k, j, m)>>; s += x > y ? x - y : y - x; } AT(c, i, j, m) = s; }",
    },
    Template {
        name: "tiles",
        loops: "nmm",
        arrays: "nm mm",
        types: ANY,
        body: "for (I t = 0; t < m; t += l) FOR(i, n) for (I k = t; k < (t + l < m ? t + l : m); k++) \
            FOR(j, m) AT(c, i, j, m) += AT(a, i, k, m) * AT(b, k, j, m);",
    },
    Template {
        name: "pooling",
        loops: "nmll",
        arrays: "nmll",
        types: NARROW,
        body: "FOR(i, n) FOR(j, m) { T s = 0; FOR(y, l) FOR(x, l) { T v = a[(<<i|2 * i>> + y) * (2 * \
            m + l) + 2 * j + x]; s = v > s ? v : s; } AT(c, i, j, m) = s; }",
    },
    Template {
        name: "pipeline",
        loops: "nm",
        arrays: "nm",
        types: ANY,
        body: "FOR(i, n + 2) FOR(j, m) AT(d, i, j, m) = AT(a, i, j, m + 2) + AT(a, i, j + 1, m + 2) + \
            AT(a, i, j + 2, m + 2); FOR(i, n) FOR(j, m) AT(c, i, j, m) = AT(d, i, j, m) + AT(d, i \
            + 1, j, m)<<| * r>> + AT(d, i + 2, j, m);",
    },
];
