// A tensor times a matrix along its middle mode: out[i][r][k] = sum of u[r][j] t[i][j][k].
#include "bench.h"

KERNEL void contract_mode(size_t ni, size_t nj, size_t nk, size_t rank, float *out, const float *u,
                          const float *t) {
  for (size_t i = 0; i < ni; i++)
    for (size_t r = 0; r < rank; r++)
      for (size_t k = 0; k < nk; k++) {
        float sum = 0;
        for (size_t j = 0; j < nj; j++)
          sum += u[r * nj + j] * t[(i * nj + j) * nk + k];
        out[(i * rank + r) * nk + k] = sum;
      }
}

int main(void) {
  size_t ni = 120, nj = 180, nk = 200, rank = 110;
  ARRAY(float, u, rank * nj);
  ARRAY(float, t, ni * nj * nk);
  ARRAY(float, out, ni * rank * nk);
  MEASURE(contract_mode(ni, nj, nk, rank, out, u, t), float, out, ni * rank * nk);
}
