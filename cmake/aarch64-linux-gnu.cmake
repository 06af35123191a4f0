# Cross-compiles for AArch64 with Debian's GCC, and runs the results under qemu-user.
# `./run test-arm` unpacks the arm64 packages in the folder below.
cmake_path(SET arm_root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/arm-root)
set(arm_libraries ${arm_root}/usr/lib/aarch64-linux-gnu)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_Fortran_COMPILER NOTFOUND)
# GCC would note each type whose calling convention changed in an earlier release.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
# This core has nothing later than NEON. OpenBLAS lacks the link that installing it would make.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53 -L ${arm_root}
    -E LD_LIBRARY_PATH=${arm_libraries}/openblas-pthread)

set(CMAKE_FIND_ROOT_PATH ${arm_root})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${arm_root})
set(ENV{PKG_CONFIG_LIBDIR} ${arm_libraries}/pkgconfig)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES
    ${arm_root}/usr/include/aarch64-linux-gnu ${arm_root}/usr/include)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${arm_libraries})
