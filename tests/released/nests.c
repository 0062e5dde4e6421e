// The files beside this one are what a release stored for it, with `-O3 -march=x86-64-v3`.
#include <stdio.h>

enum { N = 96 };
float x[N * N], y[N * N], z[N * N];

__attribute__((noinline)) void gram(int rows, int width, float *out, const float *in) {
  for (int a = 0; a < rows; a++)
    for (int b = 0; b < rows; b++) {
      float dot = 0;
      for (int k = 0; k < width; k++)
        dot += in[a * width + k] * in[b * width + k];
      out[a * rows + b] = dot;
    }
}

__attribute__((noinline)) void substitute(int n, float *sides, const float *lower) {
  for (int side = 0; side < n; side++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < i; k++)
        sides[i * n + side] -= lower[i * n + k] * sides[k * n + side];
}

int main(void) {
  volatile int n = N;
  for (volatile int i = 0; i < N * N; i++)
    x[i] = i % 13 / 64.0f, z[i] = i % 5 / 512.0f;
  gram(n, n, y, x);
  substitute(n, y, z);
  for (volatile int i = 0; i < N * N; i++)
    printf("%a\n", y[i]);
}
