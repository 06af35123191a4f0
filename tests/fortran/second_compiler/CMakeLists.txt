# Builds the module and its tests with another Fortran compiler, against a library already built.
cmake_minimum_required(VERSION 3.25)
project(onepass VERSION 0.1.0 LANGUAGES CXX Fortran)
include(GNUInstallDirs)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)

add_library(onepass::onepass SHARED IMPORTED)
set_target_properties(onepass::onepass PROPERTIES IMPORTED_LOCATION ${ONEPASS_LIBRARY})
target_include_directories(onepass::onepass INTERFACE ${root}/include)
target_compile_features(onepass::onepass INTERFACE cxx_std_20)

enable_testing()
add_subdirectory(${root}/bindings/fortran module)
add_subdirectory(.. tests)
