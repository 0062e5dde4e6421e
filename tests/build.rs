fn main() {
    // The list of differential tests is read from this folder at compile time.
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=layers");
}
