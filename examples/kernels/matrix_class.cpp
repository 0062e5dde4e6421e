// A product of two objects of a matrix class that wraps a std::vector.
#include "bench.h"

#include <vector>

class Matrix {
public:
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), cells_(rows * columns) {
    fill_double(cells_.data(), cells_.size());
  }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  double &operator()(size_t row, size_t column) { return cells_[row * columns_ + column]; }
  double operator()(size_t row, size_t column) const { return cells_[row * columns_ + column]; }

private:
  size_t rows_, columns_;
  std::vector<double> cells_;
};

KERNEL void multiply_add(Matrix &c, const Matrix &a, const Matrix &b) {
  for (size_t i = 0; i < a.rows(); i++)
    for (size_t j = 0; j < b.columns(); j++)
      for (size_t k = 0; k < a.columns(); k++)
        c(i, j) += a(i, k) * b(k, j);
}

int main() {
  Matrix a(600, 700), b(700, 650), c(600, 650);
  MEASURE(multiply_add(c, a, b), double, &c(0, 0), c.rows() * c.columns());
}
