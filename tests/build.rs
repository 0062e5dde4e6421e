fn main() {
    // The lists of tests are read from these folders at compile time.
    for folder in ["faults", "kernels", "layers", "released"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
