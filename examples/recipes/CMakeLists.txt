# CC="polly-jscop cc" cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.19)
project(product C)

add_executable(product product.c)
target_compile_options(product PRIVATE -O3 -march=native)
