// Times a plain product of doubles beside OpenBLAS's, in turns, and prints their speeds.
//
//   polly-jscop cc -O3 -march=native examples/beside_openblas.c -lopenblas -o beside_openblas
//   OPENBLAS_NUM_THREADS=1 ./beside_openblas 1000
#include <cblas.h>
#include <math.h>

#include "kernels/bench.h"

enum { ROUNDS = 20 };

KERNEL void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 1000;
  ARRAY(double, a, n * n);
  ARRAY(double, b, n * n);
  ARRAY(double, c, n * n);
  double plain = INFINITY, library = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    double start = now();
    product(n, c, a, b);
    double middle = now();
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
    plain = fmin(plain, middle - start);
    library = fmin(library, now() - middle);
  }
  double gigaflops = 2e-9 * n * n * n;
  printf("plain loops: %.1f GFLOP/s, OpenBLAS (%s): %.1f GFLOP/s, share: %.0f%%\n",
         gigaflops / plain, openblas_get_corename(), gigaflops / library, 100 * library / plain);
}
