enable_language(C)

add_executable(onepass_c_tests interface_test.c)
target_link_libraries(onepass_c_tests PRIVATE onepass::onepass Threads::Threads)
set_target_properties(onepass_c_tests PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
add_test(NAME c.interface COMMAND onepass_c_tests)
