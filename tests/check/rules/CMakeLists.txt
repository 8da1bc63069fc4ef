include(../cases/programs.cmake)
# A finding must have a frame in the scenario, even where a call is its last statement.
add_compile_options(-fno-optimize-sibling-calls)

add_library(scenario_support STATIC commands.c scenario.c shapes.c)
target_link_libraries(scenario_support PUBLIC case_common)

add_executable(without_perf without_perf.c)
add_custom_target(check_scenarios DEPENDS without_perf)

set(run ${CMAKE_CURRENT_SOURCE_DIR}/run.sh)
set(tool $<TARGET_FILE:clferry_tool>)
set(programs)
# GCC's runtime can be preloaded into the scenarios. It would stop the wrong ones itself.
if(CLFERRY_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
        OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
foreach(family advice aliases bounds bystanders command_buffers crowds events foreign handles
        host_lifetimes host_maps host_pointer_contents
        host_pointers host_transfers kernel_arguments kernel_crashes late_bugs mapped_objects mapped_pointers
        ordering pipelines svm_access svm_pointers transfers unified_memory)
    add_executable(rules_${family} ${family}.c)
    target_link_libraries(rules_${family} PRIVATE scenario_support)
    add_dependencies(check_scenarios rules_${family})
    list(APPEND programs $<TARGET_FILE:rules_${family}>)
    if(sanitizer_runtime AND NOT family STREQUAL late_bugs) # which has no legal ones
        clferry_test(check.sanitized.${family} check env SANITIZER_RUNTIME=${sanitizer_runtime}
            ${run} --under sanitizer ${tool} $<TARGET_FILE:rules_${family}>)
    else()
        clferry_checked_test(check.rules.${family} ${run} ${tool} $<TARGET_FILE:rules_${family}>)
    endif()
endforeach()
clferry_test(check.rules.coverage check ${CMAKE_CURRENT_SOURCE_DIR}/coverage.sh ${tool} ${programs}
    $<TARGET_FILE:kernels_shadows> $<TARGET_FILE:kernels_launches>)

add_library(stand_in MODULE stand_in.c)
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(stand_in SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
add_dependencies(check_scenarios stand_in)
clferry_checked_test(check.stand-in.foreign env OPENCL_LAYERS=$<TARGET_FILE:stand_in>
    ${run} ${tool} $<TARGET_FILE:rules_foreign>)
clferry_checked_test(check.stand-in.svm-unmap env OPENCL_LAYERS=$<TARGET_FILE:stand_in>
    ${run} ${tool} $<TARGET_FILE:rules_host_maps> svm_stored.*)

foreach(family command_buffers svm_pointers unified_memory)
    clferry_checked_test(check.intel.${family} ${with_intel} ${run} ${tool} $<TARGET_FILE:rules_${family}>)
endforeach()
clferry_checked_test(check.new-pocl.device-addresses ${CMAKE_CURRENT_SOURCE_DIR}/with_new_pocl.sh
    ${CLFERRY_POCL_REMOTE} ${run} ${tool} $<TARGET_FILE:rules_foreign> *address_*)

# In each setting legal programs still run, and bugs on whole pages are still found.
foreach(setting jemalloc no-perf unprivileged)
    set(under ${run} --under ${setting} ${tool})
    clferry_checked_test(check.${setting}.bystanders ${under} $<TARGET_FILE:rules_bystanders>)
    set(accesses *.heap_pages_thread*)
    if(setting STREQUAL no-perf) # Idle storage may have no guard, so nothing sees a load from it.
        set(accesses "@(!(stale_storage_loaded).heap_pages_thread|*.heap_pages_thread?*)")
    endif()
    clferry_checked_test(check.${setting}.accesses ${under} $<TARGET_FILE:rules_host_transfers>
        ${accesses})
endforeach()
clferry_checked_test(check.jemalloc.lifetimes ${run} --under jemalloc ${tool}
    $<TARGET_FILE:rules_host_lifetimes> *.heap_odd*)
# gdb stops at the signals that the handlers_ scenarios send themselves.
clferry_checked_test(check.gdb.bystanders ${run} --under gdb ${tool} $<TARGET_FILE:rules_bystanders>
    neighbours_*)

include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -fsanitize=address)
check_c_source_compiles("int main(void) { return 0; }" CLFERRY_HAVE_ASAN)
if(CLFERRY_HAVE_ASAN AND NOT CLFERRY_SANITIZE STREQUAL thread)
    add_executable(rules_bystanders_asan bystanders.c)
    # Mesa throws while it loads, and the sanitizer looks for the C++ runtime only at start-up.
    target_link_libraries(rules_bystanders_asan PRIVATE scenario_support
        -Wl,--no-as-needed -l:libstdc++.so.6)
    target_compile_options(rules_bystanders_asan PRIVATE -fsanitize=address)
    target_link_options(rules_bystanders_asan PRIVATE -fsanitize=address)
    add_dependencies(check_scenarios rules_bystanders_asan)
    # Scenarios do not free what they no longer need.
    clferry_checked_test(check.asan.bystanders env ASAN_OPTIONS=detect_leaks=0
        ${run} ${tool} $<TARGET_FILE:rules_bystanders_asan>)
else()
    clferry_skipped_test(check.asan.bystanders "AddressSanitizer")
endif()
