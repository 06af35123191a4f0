!> The eight expressions. The same statements are compiled twice: with ONEPASS defined, a to d are
!> tensors that wrap the arrays; without it they are the arrays.
module rows
  use, intrinsic :: iso_c_binding, only: c_int64_t, sp => c_float, dp => c_double
#ifdef ONEPASS
  use onepass
#endif
  implicit none

#ifdef ONEPASS
  type(tensor) :: a, b, c, d
#define ARGUMENTS(kind) integer(c_int64_t), value :: n; real(kind) :: r(n), w(n), x(n), y(n), z(n)
#define NAMES n, r, w, x, y, z
#else
#define ARGUMENTS(kind) integer(c_int64_t), value :: n; real(kind) :: r(n), a(n), b(n), c(n), d(n)
#define NAMES n, r, a, b, c, d
#endif

contains

  subroutine prepare_sp(NAMES) bind(c)
    ARGUMENTS(sp)
#ifdef ONEPASS
    target :: w, x, y, z
    call wrap(a, w); call wrap(b, x); call wrap(c, y); call wrap(d, z)
#endif
  end subroutine

  subroutine prepare_dp(NAMES) bind(c)
    ARGUMENTS(dp)
#ifdef ONEPASS
    target :: w, x, y, z
    call wrap(a, w); call wrap(b, x); call wrap(c, y); call wrap(d, z)
#endif
  end subroutine

  subroutine multiply_statement(NAMES) bind(c)
    ARGUMENTS(sp)
    r = a*b
  end subroutine

  subroutine arithmetic_statement(NAMES) bind(c)
    ARGUMENTS(dp)
    r = a*b + c*d - 0.5_dp*(a + d)
  end subroutine

  subroutine horner_statement(NAMES) bind(c)
    ARGUMENTS(sp)
    r = (((((0.1*a + 0.2)*a + 0.3)*a + 0.4)*a + 0.6)*a + 0.7)*a + 0.8
  end subroutine

  subroutine log_density_statement(NAMES) bind(c)
    ARGUMENTS(dp)
    r(1) = sum(-0.5_dp*((a - b)/c)**2 - log(c) - 0.9189385332046727_dp)
  end subroutine

  subroutine saturation_statement(NAMES) bind(c)
    ARGUMENTS(dp)
    r = merge(0.622_dp*exp(17.67_dp*(a - 0.73_dp)/(a + 2))/(c + 9), 0*d, b > 0.7_dp)
  end subroutine

  subroutine haversine_statement(NAMES) bind(c)
    ARGUMENTS(dp)
    r = 12742*asin(sqrt(sin((c - a)/2)**2 + cos(a)*cos(c)*sin((d - b)/2)**2))
  end subroutine

  subroutine gate_statement(NAMES) bind(c)
    ARGUMENTS(sp)
    r = b/(1 + exp(-a)) + c*tanh(d)
  end subroutine

  subroutine mask_statement(NAMES) bind(c)
    ARGUMENTS(sp)
    r = merge(a*d, b - d, a > b .and. c < 0.875)
  end subroutine
end module rows
