add_library(kernel_examples STATIC examples.c)
target_include_directories(kernel_examples SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(kernel_examples PUBLIC check_source ${CMOCKA_LIBRARY} Threads::Threads)

foreach(suite accesses details fuzz launches lines preprocessor)
    add_executable(test_kernel_${suite} test_${suite}.c)
    target_link_libraries(test_kernel_${suite} PRIVATE kernel_examples)
    clferry_test(kernel.${suite} unit test_kernel_${suite})
endforeach()

add_executable(test_kernel_against_driver test_against_driver.c)
target_link_libraries(test_kernel_against_driver PRIVATE check_source case_common)
clferry_test(kernel.against-driver check test_kernel_against_driver)
