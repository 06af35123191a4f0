!> The numbers by which the C++ half knows functions and kinds.
module onepass_codes
  implicit none
  public

!#for f in functions
  integer, parameter :: op_@f.name@ = @f.code@
!#end
!#for k in kinds
  integer, parameter :: type_@k.name@ = @k.code@
!#end
  integer, parameter :: default_logical = merge(type_logical32, type_logical64, kind(.true.) == 4)
end module onepass_codes
