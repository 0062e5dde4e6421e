//! Compiles the isl sources that ship in the `isl-rs` package.
//!
//! That crate's own build needs autotools and leaves out the small-integer optimization, without
//! which isl is three to four times slower.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const VERSION: &str = "0.27";

const ARITHMETIC: [&str; 6] = [
    "isl_imath.c",
    "isl_int_sioimath.c",
    "isl_val_sioimath.c",
    "imath_wrap/gmp_compat.c",
    "imath_wrap/imath.c",
    "imath_wrap/imrat.c",
];

/// isl makes and frees small objects all the time, and mimalloc is much quicker at that.
const ALLOCATION: [&str; 5] = ["malloc", "calloc", "realloc", "strdup", "free"];

const CONFIG: &str = "\
#define USE_IMATH_FOR_MP 1
#define USE_SMALL_INT_OPT 1
#define HAVE___ATTRIBUTE__ 1
#define GCC_WARN_UNUSED_RESULT
#define HAVE_DECL_FFS 1
#define HAVE_DECL___BUILTIN_FFS 1
#define HAVE_DECL_SNPRINTF 1
#define HAVE_DECL_STRCASECMP 1
#define HAVE_DECL_STRNCASECMP 1
#include <isl_config_post.h>
";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=ISL_VERSION={VERSION}");
    let sources = locate_sources();
    let headers = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    write_headers(&headers).expect("cannot write isl's generated headers");
    cc::Build::new()
        .files(library_files(&sources))
        .includes([&headers, &sources])
        .includes(["include", "imath_wrap"].map(|folder| sources.join(folder)))
        .flags(["-include", "allocation.h"])
        // libLLVM holds Polly's copy of isl under the same names.
        .flag("-fvisibility=hidden")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .compile("isl");
}

fn locate_sources() -> PathBuf {
    let output = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["metadata", "--format-version=1", "--locked"])
        .output()
        .expect("cannot run cargo metadata");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "cargo metadata: {complaint}");
    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).expect("cargo metadata prints JSON");
    let manifest = metadata["packages"]
        .as_array()
        .and_then(|packages| packages.iter().find(|package| package["name"] == "isl-rs"))
        .and_then(|package| package["manifest_path"].as_str())
        .expect("isl-rs is in the lock file");
    Path::new(manifest).with_file_name("isl")
}

/// The C files that isl's own makefile puts into the library.
fn library_files(sources: &Path) -> Vec<PathBuf> {
    let makefile = fs::read_to_string(sources.join("Makefile.am")).expect("isl has a Makefile.am");
    makefile
        .split_whitespace()
        .skip_while(|word| *word != "libisl_la_SOURCES")
        .take_while(|word| *word != "libisl_la_LIBADD")
        .filter(|word| word.ends_with(".c"))
        .chain(ARITHMETIC)
        .map(|file| sources.join(file))
        .collect()
}

fn write_headers(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("isl"))?;
    fs::write(folder.join("isl/stdint.h"), "#include <stdint.h>\n")?;
    fs::write(folder.join("isl_config.h"), CONFIG)?;
    let renamed = ALLOCATION.map(|name| format!("#pragma redefine_extname {name} mi_{name}\n"));
    fs::write(folder.join("allocation.h"), renamed.concat())?;
    let version = format!("#define GIT_HEAD_ID \"isl-{VERSION}\"\n");
    fs::write(folder.join("gitversion.h"), version)
}
