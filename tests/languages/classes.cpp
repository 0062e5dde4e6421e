// Matrices and fields as C++ programs keep them.
// optimized: nested_vectors own_lengths returned_matrix unsigned_indexes swapped_vectors complex_floats
#include <complex>
#include <cstdio>
#include <vector>

#define KERNEL __attribute__((noinline))

using Rows = std::vector<std::vector<double>>;

template <class Index> class Matrix {
public:
  Matrix(Index rows, Index columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}
  float &operator()(Index i, Index j) { return cells_[i * columns_ + j]; }
  float operator()(Index i, Index j) const { return cells_[i * columns_ + j]; }
  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  std::vector<float> &cells() { return cells_; }

private:
  Index rows_, columns_;
  std::vector<float> cells_;
};

KERNEL void nested_vectors(Rows &c, const Rows &a, const Rows &b) {
  for (size_t i = 0; i < a.size(); i++)
    for (size_t j = 0; j < b[0].size(); j++)
      for (size_t k = 0; k < b.size(); k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL void own_lengths(Rows &c, const Rows &a, const Rows &b) {
  for (size_t i = 0; i < c.size(); i++)
    for (size_t j = 0; j < c[i].size(); j++)
      for (size_t k = 0; k < a[i].size(); k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL Matrix<size_t> returned_matrix(const Matrix<size_t> &a, const Matrix<size_t> &b) {
  Matrix<size_t> c(a.rows(), b.columns());
  for (size_t i = 0; i < a.rows(); i++)
    for (size_t j = 0; j < b.columns(); j++)
      for (size_t k = 0; k < a.columns(); k++)
        c(i, j) += a(i, k) * b(k, j);
  return c;
}

KERNEL void unsigned_indexes(Matrix<unsigned> &c, const Matrix<unsigned> &a) {
  for (unsigned i = 0; i < c.rows(); i++)
    for (unsigned j = 0; j < c.columns(); j++)
      for (unsigned k = 0; k < a.columns(); k++)
        c(i, j) += a(i, k) * a(j, k);
}

KERNEL void swapped_vectors(int steps, int n, Rows &now, Rows &next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i][j] = (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]) / 4;
    std::swap(now, next);
  }
}

KERNEL void complex_floats(int n, std::complex<float> *c, const std::complex<float> *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      std::complex<float> sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * a[k * n + j];
      c[i * n + j] = sum;
    }
}

template <class Cell> KERNEL void fill(std::vector<Cell> &cells) {
  static volatile int count;
  for (Cell &cell : cells)
    cell = 1.0 / ((count = count + 1) % 97 + 3);
}

template <class Cell> KERNEL void print(const std::vector<Cell> &cells) {
  auto *bytes = reinterpret_cast<const volatile unsigned char *>(cells.data());
  unsigned long digest = 0;
  for (size_t i = 0; i < cells.size() * sizeof(Cell); i++)
    digest = digest * 1000003 + bytes[i];
  std::printf("%lx\n", digest);
}

int main(int argc, char **) {
  int n = 130 + argc;
  // The rows of the three matrices lie between one another.
  Rows a, b, c;
  for (int i = 0; i < n; i++)
    for (Rows *rows : {&a, &b, &c})
      fill(rows->emplace_back(n));
  nested_vectors(c, a, b);
  own_lengths(c, a, b);
  // One row is shorter than the others, or empty.
  for (int row : {0, 70, n - 1})
    for (int length : {0, n - 1})
      for (Rows *rows : {&a, &c}) {
        (*rows)[row].resize(length);
        own_lengths(c, a, b);
        (*rows)[row].resize(n, 0.5);
      }
  swapped_vectors(7, n, c, a);
  for (int i = 0; i < n; i++)
    print(a[i]), print(c[i]);

  Matrix<size_t> wide(n, n + 3), tall(n + 3, n - 5);
  fill(wide.cells()), fill(tall.cells());
  print(returned_matrix(wide, tall).cells());

  Matrix<unsigned> gram(n, n), vectors(n, n + 3);
  fill(vectors.cells());
  unsigned_indexes(gram, vectors);
  print(gram.cells());

  std::vector<std::complex<float>> square(n * n), z(n * n);
  fill(z);
  for (int i = 0; i < n * n; i += 3)
    z[i].imag(z[i / 2].real());
  complex_floats(n, square.data(), z.data());
  print(square);
}
