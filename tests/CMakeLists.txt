find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
include(GoogleTest)

# The references must round as written, whatever flags the build was given.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(onepass_test_support STATIC ${support})
target_include_directories(onepass_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(onepass_test_support PUBLIC -fno-fast-math -ffp-contract=off PRIVATE -O1)
target_link_libraries(onepass_test_support
  PUBLIC onepass::onepass GTest::gtest PkgConfig::MPFR Threads::Threads)
set_source_files_properties(pixels_test.cpp PROPERTIES
  COMPILE_DEFINITIONS ONEPASS_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(onepass_test_support PUBLIC ONEPASS_TEST_EMULATED)
endif()

# The time goes to the library and the references, so optimising a test would only slow the build.
function(onepass_add_tests name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE onepass_test_support GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()

set(ONEPASS_TEST_TOPICS "" CACHE STRING "Build only tests/TOPIC_test.cpp for these; empty is all")
if(ONEPASS_TEST_TOPICS)
  list(TRANSFORM ONEPASS_TEST_TOPICS APPEND _test.cpp OUTPUT_VARIABLE tests)
  onepass_add_tests(onepass_tests ${tests})
  return()
endif()

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
list(FILTER tests EXCLUDE REGEX "/allocation_test\\.cpp$")
onepass_add_tests(onepass_tests ${tests})
target_precompile_headers(onepass_tests PRIVATE
  <gtest/gtest.h> <algorithm> <cmath> <random> <thread> <onepass/onepass.hpp>)
onepass_add_tests(onepass_allocation_tests allocation_test.cpp)

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(install)
endif()
add_subdirectory(c)
if(ONEPASS_FORTRAN)
  add_subdirectory(fortran)
endif()
