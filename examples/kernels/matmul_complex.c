// A product of complex floats, each a struct of two parts.
#include "bench.h"

typedef struct {
  float re, im;
} Complex;

KERNEL void matmul_complex(int n, Complex *c, const Complex *a, const Complex *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float re = 0, im = 0;
      for (int k = 0; k < n; k++) {
        Complex x = a[i * n + k], y = b[k * n + j];
        re += x.re * y.re - x.im * y.im;
        im += x.re * y.im + x.im * y.re;
      }
      c[i * n + j].re = re;
      c[i * n + j].im = im;
    }
}

int main(void) {
  int n = 600;
  ARRAY(float, a, 2 * n * n);
  ARRAY(float, b, 2 * n * n);
  ARRAY(float, c, 2 * n * n);
  MEASURE(matmul_complex(n, c, a, b), float, c, 2 * n * n);
}
