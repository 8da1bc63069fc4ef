foreach(suite allocator bytes order)
    add_executable(test_model_${suite} test_${suite}.c)
    target_link_libraries(test_model_${suite} PRIVATE test_support check_model)
    # One thread uses the model here, with no lock.
    set_property(SOURCE test_${suite}.c PROPERTY COMPILE_OPTIONS $<$<C_COMPILER_ID:Clang>:-Wno-thread-safety-analysis>)
    clferry_test(model.${suite} unit test_model_${suite})
endforeach()
clferry_test(model.lock-names unit ${CMAKE_CURRENT_SOURCE_DIR}/lock_names.sh ${PROJECT_SOURCE_DIR}/src/check)
