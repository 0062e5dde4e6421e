//! Builds the plugin, so that the program can carry it and `cargo install` is all that it takes.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

/// The plugin is always a release build, whatever the outer command is for.
const OUTER_SETTINGS: [&str; 4] =
    ["RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_TARGET"];

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}")).into()
}

fn main() -> ExitCode {
    let workspace = variable("CARGO_MANIFEST_DIR").join("..");
    for input in ["crates", "plugin-shim", "schema", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. All profiles share one build of the plugin.
    let out = variable("OUT_DIR");
    let target = out.ancestors().nth(4).unwrap_or(&out).join("plugin");
    let mut cargo = Command::new(variable("CARGO"));
    cargo
        .args(["build", "--release", "--locked", "--package", "jscop-plugin", "--target-dir"])
        .arg(&target)
        .current_dir(&workspace);
    for setting in OUTER_SETTINGS {
        cargo.env_remove(setting);
    }
    if !cargo.status().expect("cannot run cargo").success() {
        return ExitCode::FAILURE;
    }
    println!("cargo::rustc-env=LLVM_VERSION={}", llvm_version());
    embed(&target.join("release/libpolly_jscop.so"), &out.join("plugin.so"));
    ExitCode::SUCCESS
}

/// Of the headers that the plugin has just been built with.
fn llvm_version() -> String {
    let program = env::var_os("LLVM_CONFIG").unwrap_or_else(|| "llvm-config-22".into());
    let output =
        Command::new(program).arg("--version").output().expect("the plugin's build ran it");
    String::from_utf8_lossy(&output.stdout).trim().into()
}

fn embed(built: &Path, embedded: &Path) {
    let plugin = fs::read(built).expect("cargo has built the plugin");
    println!("cargo::rustc-env=PLUGIN_HASH={:016x}", xxhash_rust::xxh3::xxh3_64(&plugin));
    fs::write(embedded, plugin).expect("cannot write to OUT_DIR");
}
