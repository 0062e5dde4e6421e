! Assumed-shape, allocatable and module arrays, array syntax and complex numbers.
! optimized: assumed_shape sections module_arrays components complex_product leading_dimension numeric_parts downwards
module kernels
  implicit none
  real(8), allocatable :: left(:, :), right(:, :), total(:, :)
  type matrix
    real(8), allocatable :: cells(:, :)
  end type
contains
  subroutine assumed_shape(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(inout) :: c(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        do k = 1, size(a, 2)
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine sections(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(out) :: c(:, :)
    integer :: j, k
    c = 0
    do j = 1, size(c, 2)
      do k = 1, size(a, 2)
        c(:, j) = c(:, j) + a(:, k) * b(k, j)
      end do
    end do
  end subroutine

  subroutine module_arrays()
    integer :: i, j
    do j = 1, size(total, 2)
      do i = 1, size(total, 1)
        total(i, j) = sum(left(i, :) * right(:, j))
      end do
    end do
  end subroutine

  subroutine components(a, b, c)
    type(matrix), intent(in) :: a, b
    type(matrix), intent(inout) :: c
    integer :: i, j, k
    do concurrent (j = 1:size(c%cells, 2), i = 1:size(c%cells, 1))
      do k = 1, size(a%cells, 2)
        c%cells(i, j) = c%cells(i, j) + a%cells(i, k) * b%cells(k, j)
      end do
    end do
  end subroutine

  subroutine complex_product(n, a, c)
    integer, intent(in) :: n
    complex(8), intent(in) :: a(n, n)
    complex(8), intent(inout) :: c(n, n)
    integer :: i, j, k
    do j = 1, n
      do i = 1, n
        do k = 1, n
          c(i, j) = c(i, j) + a(i, k) * conjg(a(j, k))
        end do
      end do
    end do
  end subroutine

  subroutine leading_dimension(n, a, lda, c, ldc)
    integer, intent(in) :: n, lda, ldc
    real(8), intent(in) :: a(lda, *)
    real(8), intent(inout) :: c(ldc, *)
    integer :: j, k
    do j = 1, n
      c(1:n, j) = 0
      do k = 1, n
        c(1:n, j) = c(1:n, j) + a(k, j) * a(1:n, k)
      end do
    end do
  end subroutine

  subroutine numeric_parts(n, a, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: c(n, n)
    integer :: i, j
    do j = 1, n
      do i = 1, n
        c(i, j) = c(i, j) + scale(fraction(a(j, i)), exponent(a(i, j))) + spacing(a(i, j))
      end do
    end do
  end subroutine

  subroutine downwards(n, low, high, z, c)
    integer, intent(in) :: n, low, high
    complex(8), intent(in) :: z(n, n)
    real(8), intent(inout) :: c(n, n)
    integer :: i, j
    do j = high, low + 1, -1
      do i = 1, n
        c(i, j) = c(i, j - 1) + abs(z(i, j))
      end do
    end do
    do j = 1, low
      print '(z16)', c(1, j)
    end do
    do j = high + 1, n
      print '(z16)', c(1, j)
    end do
  end subroutine
end module

! Calls each kernel, with whole arrays and with sections of them.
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
  !dir$ noinline
  call components(a, b, c)
  !dir$ noinline
  call leading_dimension(n - 9, left, n, c%cells, n)
  !dir$ noinline
  call numeric_parts(n, left, c%cells)
  z = cmplx(left, total, 8)
  w = z
  !dir$ noinline
  call downwards(n, 3, n - 2, z, c%cells)
  !dir$ noinline
  call complex_product(n, z, w)
  print '(z16)', c%cells, w
end program
