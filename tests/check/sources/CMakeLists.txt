add_executable(test_check_cache test_cache.c ${PROJECT_SOURCE_DIR}/src/check/core/cache.c
    ${PROJECT_SOURCE_DIR}/src/check/core/support/key.c)
add_executable(test_check_recipes test_recipes.c)
foreach(suite cache recipes)
    target_include_directories(test_check_${suite} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
    target_link_libraries(test_check_${suite} PRIVATE ${CMOCKA_LIBRARY} Threads::Threads)
    clferry_test(sources.${suite} unit test_check_${suite})
endforeach()
target_link_libraries(test_check_cache PRIVATE check_records)
target_link_libraries(test_check_recipes PRIVATE check_model)
# One thread uses the model here, with no lock.
set_property(SOURCE test_recipes.c PROPERTY COMPILE_OPTIONS $<$<C_COMPILER_ID:Clang>:-Wno-thread-safety-analysis>)

add_subdirectory(programs)
