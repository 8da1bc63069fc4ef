find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
    message(STATUS "The tests are not built: cmocka (libcmocka-dev) was not found")
    return()
endif()

# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
add_compile_definitions(CMOCKA_DISABLE_DEPRECATION_WARNINGS)

add_library(test_support STATIC
    support/boxes.c support/buffers.c support/faulty_driver.c support/lists.c support/messages.c
    support/support.c)
target_include_directories(test_support PUBLIC support)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC clferry_harness ${CMOCKA_LIBRARY})

set(CLFERRY_TEST_SECONDS 300 CACHE STRING "Time limit of each test program")
set(environment RUSTICL_ENABLE=llvmpipe CLFERRY_CACHE=off)
if(CLFERRY_SANITIZE)
    # Mesa's Clover has no device, and leaks from a module that it unloads, which no suppression
    # can name.
    file(GLOB drivers /etc/OpenCL/vendors/*.icd)
    list(FILTER drivers EXCLUDE REGEX mesa.icd)
    file(COPY ${drivers} DESTINATION vendors)
    list(APPEND environment OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/vendors
        LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/driver-leaks.supp
        TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/driver-races.supp)
endif()

set(CLFERRY_INTEL_DRIVER ${PROJECT_SOURCE_DIR}/build-intel-driver CACHE PATH "Prefix of Intel's driver")
set(with_intel ${PROJECT_SOURCE_DIR}/tests/check/cases/with_intel.sh ${CLFERRY_INTEL_DRIVER})

include(long-tests.cmake)

function(clferry_label_test name label)
    # One pattern of them all would have more groups than CMake allows.
    foreach(pattern ${long_tests})
        if(name MATCHES "^${pattern}$")
            list(APPEND label long)
        endif()
    endforeach()
    set_tests_properties(${name} PROPERTIES LABELS "${label}")
endfunction()

# For with_remote.sh.
add_library(crash_site MODULE support/crash_site.c)
target_include_directories(crash_site PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(NOT CLFERRY_SANITIZE)
    list(APPEND environment CLFERRY_CRASH_SITE=$<TARGET_FILE:crash_site>)
endif()

function(clferry_test name label)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES
        TIMEOUT ${CLFERRY_TEST_SECONDS} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
    clferry_label_test(${name} ${label})
endfunction()

function(clferry_test_program name)
    add_executable(test_${name} test_${name}.c)
    target_link_libraries(test_${name} PRIVATE test_support)
endfunction()

foreach(suite coherence heap quirks region settings tuning_cache verdicts)
    clferry_test_program(${suite})
    clferry_test(${suite} unit test_${suite})
endforeach()

# One behaviour suite runs on every driver. Where a test needs two contexts, the second is on the
# second device named.
set(suites arena arena_binding arguments buffer buffer_faults buffer_random channel channel_choice
    copy faults launch memory ordering sharing stream stream_ports threads tiles transfers tuner ways)
foreach(suite ${suites})
    clferry_test_program(${suite})
    clferry_test(${suite}.pocl pocl test_${suite} pocl pocl)
    clferry_test(${suite}.rusticl rusticl test_${suite} rusticl pocl)
    clferry_test(${suite}.gpu gpu test_${suite} gpu gpu)
endforeach()
# Intel's CPU driver is the only one that it finds. Its C++ runtime would come before a sanitizer's.
if(NOT CLFERRY_SANITIZE)
    clferry_test(ordering.intel intel ${with_intel} $<TARGET_FILE:test_ordering> 0 0)
endif()
clferry_test(channel.brief.pocl pocl test_channel pocl pocl legal/*/random_traffic)
clferry_test(ordering.pocl-two-devices pocl
    env "POCL_DEVICES=pthread pthread" $<TARGET_FILE:test_ordering> pocl pocl)
foreach(suite buffer_random copy stream stream_ports tiles)
    clferry_test(${suite}.gpu-and-pocl gpu test_${suite} gpu pocl)
endforeach()

clferry_test(sharing.pocl-basic pocl env POCL_DEVICES=basic $<TARGET_FILE:test_sharing> pocl pocl
    a_prefetch_*)
foreach(suite buffer_random sharing tiles)
    clferry_test(${suite}.early-writes stand-in
        env OPENCL_LAYERS=$<TARGET_FILE:early_writes> $<TARGET_FILE:test_${suite}> pocl pocl)
endforeach()
clferry_test_program(large_pages)
target_link_options(test_large_pages PRIVATE LINKER:--wrap=sysconf,--wrap=mmap,--wrap=mprotect)
clferry_test(large_pages.pocl pocl test_large_pages pocl pocl)

# The suite again, on PoCL made to behave like Intel's GPUs.
add_library(intel_gpu MODULE support/intel_gpu.c ${PROJECT_SOURCE_DIR}/src/layer/handshake.c)
target_include_directories(intel_gpu PRIVATE ${PROJECT_SOURCE_DIR}/src ${OpenCL_INCLUDE_DIRS})
set_target_properties(intel_gpu PROPERTIES C_VISIBILITY_PRESET hidden)
set(on_intel_gpu env OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
    OPENCL_LAYERS=$<TARGET_FILE:intel_gpu>)
foreach(suite ${suites})
    foreach(kind xe2 integrated)
        clferry_test(${suite}.intel-${kind} stand-in
            ${on_intel_gpu} INTEL_GPU=${kind} $<TARGET_FILE:test_${suite}> gpu gpu)
    endforeach()
endforeach()
foreach(suite buffer_random copy sharing)
    clferry_test(${suite}.intel-nameless stand-in
        ${on_intel_gpu} INTEL_GPU=nameless $<TARGET_FILE:test_${suite}> pocl pocl)
endforeach()

if(CLBLAST_INCLUDE_DIR AND CLBLAST_LIBRARY)
    clferry_test_program(clblast)
    target_include_directories(test_clblast SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR})
    target_link_libraries(test_clblast PRIVATE ${CLBLAST_LIBRARY})
endif()

# The only CPU driver whose device has memory of its own, so that a missing copy shows. Its
# platform lists the local device as 0 and the remote one as 1.
set(CLFERRY_POCL_REMOTE ${PROJECT_SOURCE_DIR}/build-pocl-remote CACHE PATH "Prefix of PoCL remote")
foreach(suite arena arena_binding buffer buffer_random channel copy launch ordering sharing stream
        stream_ports tiles transfers ways)
    clferry_test(${suite}.remote remote ${CMAKE_CURRENT_SOURCE_DIR}/with_remote.sh
        ${CLFERRY_POCL_REMOTE} $<TARGET_FILE:test_${suite}> 1 0)
endforeach()

add_executable(crasher support/crasher.c)
target_link_libraries(crasher PRIVATE clferry_harness)
if(NOT CLFERRY_SANITIZE)
    clferry_test(retry.remote remote ${CMAKE_CURRENT_SOURCE_DIR}/remote_retry.sh
        ${CLFERRY_POCL_REMOTE} $<TARGET_FILE:crasher>)
endif()

set(examples host_data persistent_kernel pinned_loop pointer_graph stencil tiled_cholesky
    two_contexts)
foreach(example ${examples})
    clferry_test(example.${example} programs ${example})
endforeach()
foreach(kind coarse offsets)
    clferry_test(example.pointer_graph.${kind} programs
        env CLFERRY_ARENA=${kind} $<TARGET_FILE:pointer_graph>)
endforeach()
clferry_test(example.two_contexts.pocl-basic programs
    env POCL_DEVICES=basic $<TARGET_FILE:two_contexts>)
clferry_test(example.two_contexts.remote remote ${CMAKE_CURRENT_SOURCE_DIR}/with_remote.sh
    ${CLFERRY_POCL_REMOTE} $<TARGET_FILE:two_contexts>)
clferry_test(example.file_histogram programs
    ${CMAKE_CURRENT_SOURCE_DIR}/file_histogram.sh $<TARGET_FILE:file_histogram>)
clferry_test(example.stream_filter programs
    ${CMAKE_CURRENT_SOURCE_DIR}/stream_filter.sh $<TARGET_FILE:stream_filter>)
# As it is built without CLBlast, with room for a sixth of the matrix.
add_executable(plain_cholesky ${PROJECT_SOURCE_DIR}/examples/tiled_cholesky.c)
target_link_libraries(plain_cholesky PRIVATE clferry::clferry m)
set(cramped_cholesky env CLFERRY_DEVICE_BUDGET=384K $<TARGET_FILE:plain_cholesky> 768)
clferry_test(example.tiled_cholesky.cramped programs ${cramped_cholesky})
clferry_test(example.tiled_cholesky.remote remote ${CMAKE_CURRENT_SOURCE_DIR}/with_remote.sh
    ${CLFERRY_POCL_REMOTE} ${cramped_cholesky})
clferry_test(cli programs
    ${CMAKE_CURRENT_SOURCE_DIR}/cli.sh $<TARGET_FILE:clferry_tool> ${PROJECT_SOURCE_DIR})
add_subdirectory(abi)
add_subdirectory(boost)
add_subdirectory(check)
add_subdirectory(cpp)
add_subdirectory(docs)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(install)
add_subdirectory(probe)
add_subdirectory(python)
add_subdirectory(trace)
