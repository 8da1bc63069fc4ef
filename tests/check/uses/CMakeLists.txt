include(../cases/programs.cmake)
set(tool $<TARGET_FILE:clferry_tool>)

add_executable(check_subject subject.c)
target_link_libraries(check_subject PRIVATE case_common)
add_executable(check_misuse misuse.c)
target_link_libraries(check_misuse PRIVATE case_common)
foreach(part wording plain-layer old-loader children mpirun python unchanged dump binaries)
    clferry_checked_test(check.uses.${part} ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${part} ${tool}
        $<TARGET_FILE:check_subject> ${PROJECT_BINARY_DIR}/tests/check)
endforeach()

# Our own library is held to the rules. A warning becomes an error, and so fails the test.
set(strict ${tool} check --warnings-as-errors --notes none --)
# The other tests of channels use the back end that is outside the specification.
set(only_channel legal/*)
list(REMOVE_ITEM suites channel_choice)
foreach(suite ${suites})
    foreach(driver pocl rusticl)
        clferry_checked_test(check.library.${suite}.${driver}
            ${strict} $<TARGET_FILE:test_${suite}> ${driver} pocl ${only_${suite}})
    endforeach()
endforeach()
if(TARGET test_clblast)
    clferry_checked_test(check.library.clblast ${strict} $<TARGET_FILE:test_clblast> pocl pocl)
else()
    clferry_skipped_test(check.library.clblast libclblast-dev)
endif()
foreach(example ${examples})
    clferry_checked_test(check.example.${example} ${strict} $<TARGET_FILE:${example}>)
endforeach()
clferry_checked_test(check.example.file_histogram ${strict} $<TARGET_FILE:file_histogram> ${tool})
clferry_checked_test(check.example.stream_filter sh -c "$0 $@ </dev/null" ${strict}
    $<TARGET_FILE:stream_filter>)
clferry_checked_test(check.example.map_once sh -c "$0 check $1 2>&1 | grep 'use-while-write-mapped.*kernel twice'"
    ${tool} $<TARGET_FILE:map_once>)
