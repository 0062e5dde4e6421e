//! Links the C++ shim, which the build script compiles. `jscop-llvm` declares its functions.
