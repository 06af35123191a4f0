!> One step of Kessler's warm-rain microphysics, with tensors and again in plain array syntax.
!> Fields are (columns, levels), with level 1 at the ground.
module kessler
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use onepass
  implicit none
  private
  public :: dp, humid_air, step_with_tensors, step_with_arrays, column_water

  type, public :: atmosphere
    real(dp), allocatable, dimension(:, :) :: p, rho, t  !< Pa, kg/m3, K
    real(dp), allocatable, dimension(:, :) :: qv, qc, qr  !< vapour, cloud and rain, in kg/kg
    real(dp), allocatable :: fallen(:)  !< kg/m2 on the ground
  end type

  real(dp), parameter :: dt = 10, dz = 100  ! s, m
  real(dp), parameter :: heating = 2.5e6_dp/1004  ! K for each kg/kg that condenses

contains

  subroutine step_with_tensors(air)
    type(atmosphere), intent(inout), target :: air
    type(tensor) :: p, rho, t, qv, qc, qr, moved

    call wrap(p, air%p)
    call wrap(rho, air%rho)
    call wrap(t, air%t)
    call wrap(qv, air%qv)
    call wrap(qc, air%qc)
    call wrap(qr, air%qr)

    ! Vapour condenses, or cloud evaporates, towards saturation.
    moved = 380/p*exp(17.27_dp*(t - 273)/(t - 36))
    moved = max((qv - moved)/(1 + moved*(4093*heating)/(t - 36)**2), -qc)
    call assign_together(qv, qv - moved, qc, qc + moved, t, t + heating*moved)

    ! Cloud turns to rain, by itself and as rain collects it.
    moved = min(qc, dt*(1e-3_dp*max(qc - 1e-3_dp, 0.0_dp) + 2.2_dp*qc*qr**0.875_dp))
    call assign_together(qc, qc - moved, qr, qr + moved)

    ! A share of each level's rain falls into the level below.
    moved = qr*min(1.0_dp, 36.34_dp*dt/dz*(1e-3_dp*rho*qr)**0.1364_dp)
    qr = qr - moved + eoshift(rho*moved, 1, dim=2)/rho
    air%fallen = air%fallen + dz*section(rho*moved, [span(), at(1)])
  end subroutine

  subroutine step_with_arrays(air)
    type(atmosphere), intent(inout) :: air
    real(dp), allocatable :: moved(:, :)

    allocate (moved, mold=air%t)
    associate (p => air%p, rho => air%rho, t => air%t, qv => air%qv, qc => air%qc, qr => air%qr)
      moved = 380/p*exp(17.27_dp*(t - 273)/(t - 36))
      moved = max((qv - moved)/(1 + moved*(4093*heating)/(t - 36)**2), -qc)
      qv = qv - moved
      qc = qc + moved
      t = t + heating*moved

      moved = min(qc, dt*(1e-3_dp*max(qc - 1e-3_dp, 0.0_dp) + 2.2_dp*qc*qr**0.875_dp))
      qc = qc - moved
      qr = qr + moved

      moved = qr*min(1.0_dp, 36.34_dp*dt/dz*(1e-3_dp*rho*qr)**0.1364_dp)
      qr = qr - moved + eoshift(rho*moved, 1, dim=2)/rho
      air%fallen = air%fallen + dz*rho(:, 1)*moved(:, 1)
    end associate
  end subroutine

  !> All the water in and under each column, in kg/m2.
  function column_water(air) result(water)
    type(atmosphere), intent(in), target :: air
    real(dp), allocatable :: water(:)
    type(tensor) :: rho, qv, qc, qr

    call wrap(rho, air%rho)
    call wrap(qv, air%qv)
    call wrap(qc, air%qc)
    call wrap(qr, air%qr)
    call evaluate(water, dz*sum(rho*(qv + qc + qr), dim=2) + air%fallen)
  end function

  !> Columns `first` to `last` of a row of columns, of which some are supersaturated.
  type(atmosphere) function humid_air(first, last, levels) result(air)
    integer, intent(in) :: first, last, levels
    real(dp) :: height, t, p, saturation
    integer :: i, k

    allocate (air%p(last - first + 1, levels), source=0.0_dp)
    allocate (air%rho, air%t, air%qv, air%qc, air%qr, source=air%p)
    allocate (air%fallen(last - first + 1), source=0.0_dp)
    do k = 1, levels
      height = dz*(k - 0.5_dp)
      t = 300 - 6.5e-3_dp*height
      p = 1e5_dp*exp(-height/8000)
      saturation = 380/p*exp(17.27_dp*(t - 273)/(t - 36))
      air%t(:, k) = t
      air%p(:, k) = p
      air%rho(:, k) = p/(287*t)
      air%qv(:, k) = [(saturation*(70 + mod(7*i, 71))/100, i=first, last)]
    end do
  end function
end module kessler
