! Calls each kernel of descriptors.f90, with whole arrays and with sections of them.
program main
  use kernels
  implicit none
  integer, parameter :: n = 131
  type(matrix) :: a, b, c
  complex(8), allocatable :: z(:, :), w(:, :)
  integer :: i
  left = reshape([(1d0 / i, i = 1, n * n)], [n, n])
  right = transpose(left)
  total = left
  call assumed_shape(left, right, total)
  call assumed_shape(left(3:90, :), right(:, 2::2), total(11:98, :65))
  call assumed_shape(left(::2, :), right, total(::2, :))
  call assumed_shape(left, right(:, n:1:-1), total(:, n:1:-1))
  print '(z16)', total
  call sections(left, right, total)
  call sections(left(3:90, :), right(:, 2::2), total(11:98, :65))
  print '(z16)', total
  call module_arrays()
  a%cells = left
  b%cells = right
  c%cells = total
  call components(a, b, c)
  call leading_dimension(n - 9, left, n, c%cells, n)
  z = cmplx(left, total, 8)
  w = z
  call complex_product(n, z, w)
  print '(z16)', c%cells, w
end program
