// Sizes and pointers that are loaded from structs inside the nest.
#include "kernel.h"

struct matrix {
  int rows, columns;
  double *data;
};

void kernel(struct matrix *c, const struct matrix *a, const struct matrix *b) {
  for (int i = 0; i < c->rows; i++)
    for (int j = 0; j < c->columns; j++) {
      double sum = 0;
      for (int k = 0; k < a->columns; k++)
        sum += a->data[i * a->columns + k] * b->data[k * b->columns + j];
      c->data[i * c->columns + j] = sum;
    }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  RUN(&(struct matrix){m, n, c}, &(struct matrix){m, p, a}, &(struct matrix){p, n, b});
}
