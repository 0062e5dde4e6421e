! A product of explicit-shape arrays, at a size that fills no tile evenly.
subroutine multiply(n, a, b, c)
  integer, intent(in) :: n
  real(8), intent(in) :: a(n, n), b(n, n)
  real(8), intent(inout) :: c(n, n)
  integer :: i, j, k
  do j = 1, n
    do k = 1, n
      do i = 1, n
        c(i, j) = c(i, j) + a(i, k) * b(k, j)
      end do
    end do
  end do
end subroutine

program main
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: n, i
  n = 131 + command_argument_count()
  a = reshape([(1d0 / i, i = 1, n * n)], [n, n])
  b = transpose(a)
  c = a
  call multiply(n, a, b, c)
  print '(z16)', c
end program
