add_library(fault_workloads OBJECT workloads.c)
target_link_libraries(fault_workloads PUBLIC test_support)

add_executable(test_soak test_soak.c)
target_link_libraries(test_soak PRIVATE fault_workloads)
clferry_test(soak.pocl pocl test_soak pocl pocl)

# A copy of the library whose allocations go to refusals.c. The linker's --wrap would take those of
# the tests as well.
set(scarce_library ${CMAKE_CURRENT_BINARY_DIR}/libclferry-scarce.a)
foreach(call malloc calloc realloc reallocarray aligned_alloc strdup asprintf mmap mprotect
        pthread_create tsearch)
    list(APPEND renames --redefine-sym ${call}=scarce_${call})
endforeach()
add_custom_command(OUTPUT ${scarce_library} DEPENDS clferry_static
    COMMAND ${CMAKE_OBJCOPY} ${renames} $<TARGET_FILE:clferry_static> ${scarce_library})
add_executable(test_walks test_walks.c refusals.c ${scarce_library})
target_link_libraries(test_walks PRIVATE
    -Wl,--whole-archive ${scarce_library} -Wl,--no-whole-archive fault_workloads)
foreach(kind allocation shortage refusal query transfer kernel)
    clferry_test(walks.${kind} faults test_walks pocl pocl ${kind}/*)
endforeach()

add_executable(test_limits test_limits.c)
target_link_libraries(test_limits PRIVATE fault_workloads)
clferry_test(limits.pocl pocl test_limits pocl pocl)

foreach(suite large lost_server)
    add_executable(test_${suite} test_${suite}.c)
    target_link_libraries(test_${suite} PRIVATE test_support)
endforeach()
set_target_properties(test_lost_server PROPERTIES ENABLE_EXPORTS ON)
if(CLFERRY_SANITIZE)
    clferry_skipped_test(large.pocl "a build without sanitizers, whose shadow memory it would fill")
else()
    clferry_test(large.pocl faults env POCL_MEMORY_LIMIT=20 $<TARGET_FILE:test_large> pocl pocl)
endif()
clferry_test(lost_server.remote remote ${CMAKE_CURRENT_SOURCE_DIR}/../with_remote.sh
    ${CLFERRY_POCL_REMOTE} $<TARGET_FILE:test_lost_server> 1 0)

clferry_checked_test(full_disk ${CMAKE_CURRENT_SOURCE_DIR}/full_disk.sh
    $<TARGET_FILE:clferry_tool> $<TARGET_FILE:test_limits> $<TARGET_FILE:map_once>)
