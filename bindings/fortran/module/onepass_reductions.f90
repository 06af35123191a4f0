!> Reductions, locations, products and scans.
module onepass_reductions
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use onepass_codes
  use onepass_record
  use onepass_tensor, only: tensor, state_of
  implicit none
  private
  public :: findloc, dot_product, matmul, softmax, cumulative_sum, cumulative_prod, recurrence
!#for f in selective

  public :: @f.name@
  interface @f.name@
!#for s in selections
    module procedure @f.name@_@s.name@
!#end
  end interface
!#end
!#for f in census

  public :: @f.name@
  interface @f.name@
    module procedure @f.name@_whole, @f.name@_along
  end interface
!#end

  interface findloc
!#for k in kinds
!#for s in selections
    module procedure findloc_@s.name@_@k.name@
!#end
!#end
  end interface

  interface dot_product
    module procedure dot_product_of
  end interface

  interface matmul
    module procedure matmul_of
!#for k in kinds
    module procedure matmul_by_@k.name@, matmul_of_@k.name@
!#end
  end interface

contains
!#for f in reduction
!#for s in selections

  type(tensor) function @f.name@_@s.name@(array, @s.arguments@) result(r)
    type(tensor), intent(in), target :: array
    @s.declaration@
    @s.mask_type@ :: mask

    call apply(r%state, op_@f.name@, array%state, @s.dim@, @s.mask@)
  end function
!#end
!#end
!#for f in location
!#for s in selections

  type(tensor) function @f.name@_@s.name@(array, @s.arguments@, back) result(r)
    type(tensor), intent(in), target :: array
    @s.declaration@
    @s.mask_type@ :: mask
    logical, intent(in), optional :: back

    call apply(r%state, op_@f.name@, array%state, @s.dim@, @s.mask@, switch(back))
  end function
!#end
!#end
!#for k in kinds
!#for s in selections

  type(tensor) function findloc_@s.name@_@k.name@(array, value, @s.arguments@, back) result(r)
    type(tensor), intent(in), target :: array
    @k.type@, intent(in) :: value
    @s.declaration@
    @s.mask_type@ :: mask
    logical, intent(in), optional :: back

    call apply(r%state, op_findloc, array%state, @s.dim@, @s.mask@, switch(back), &
               held(value, @k.code@))
  end function
!#end
!#end
!#for f in census

  type(tensor) function @f.name@_along(mask, dim) result(r)
    type(tensor), intent(in), target :: mask
    integer, intent(in) :: dim

    call apply(r%state, op_@f.name@, mask%state, setting(dim))
  end function

  @f.result@ function @f.name@_whole(mask) result(answer)
    type(tensor), intent(in), target :: mask
    type(tensor) :: r

    call apply(r%state, op_@f.name@, mask%state)
    answer = r
  end function
!#end

  type(tensor) function dot_product_of(vector_a, vector_b) result(r)
    type(tensor), intent(in), target :: vector_a, vector_b

    call apply(r%state, op_dot_product, vector_a%state, vector_b%state)
  end function

  type(tensor) function matmul_of(matrix_a, matrix_b) result(r)
    type(tensor), intent(in), target :: matrix_a, matrix_b

    call binary(r%state, op_matmul, matrix_a%state, matrix_b%state)
  end function

!#for k in kinds
  type(tensor) function matmul_by_@k.name@(matrix_a, matrix_b) result(r)
    type(tensor), intent(in), target :: matrix_a
    @k.type@, intent(in) :: matrix_b(..)

    call plain_second(r%state, op_matmul, matrix_a%state, matrix_b, @k.code@)
  end function

  type(tensor) function matmul_of_@k.name@(matrix_a, matrix_b) result(r)
    @k.type@, intent(in) :: matrix_a(..)
    type(tensor), intent(in), target :: matrix_b

    call plain_first(r%state, op_matmul, matrix_a, @k.code@, matrix_b%state)
  end function

!#end
  !> `exp(array)`, scaled to sum to 1 along `dim`. Here and below, `dim` is 1 by default.
  type(tensor) function softmax(array, dim) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in), optional :: dim

    call apply(r%state, op_softmax, array%state, setting(dim))
  end function

  type(tensor) function cumulative_sum(array, dim, back) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: back

    call apply(r%state, op_cumulative_sum, array%state, setting(dim), switch(back))
  end function

  type(tensor) function cumulative_prod(array, dim, back) result(r)
    type(tensor), intent(in), target :: array
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: back

    call apply(r%state, op_cumulative_prod, array%state, setting(dim), switch(back))
  end function

  !> `r(k) = a(k)*r(k - 1) + b(k)` along `dim`, from `r(1) = b(1)`; or the same from the back.
  type(tensor) function recurrence(a, b, dim, back) result(r)
    type(tensor), intent(in), target :: a, b
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: back

    call apply(r%state, op_recurrence, a%state, b%state, setting(dim), switch(back))
  end function
end module onepass_reductions
