# The checker itself under ThreadSanitizer, on the programs that use it from several threads. These
# have the sanitizer's runtime but not its instrumentation, since some of them race on purpose.
if(NOT CLFERRY_SANITIZE STREQUAL thread)
    return()
endif()
set(tool $<TARGET_FILE:clferry_tool>)
set(rules ${CMAKE_CURRENT_SOURCE_DIR}/../rules)
set(legal ${CMAKE_CURRENT_SOURCE_DIR}/../legal)

function(race_test name)
    clferry_test(check.races.${name} pocl ${CMAKE_CURRENT_SOURCE_DIR}/fail_on_race.sh ${ARGN})
endfunction()

add_executable(races_canary canary.c)
target_link_libraries(races_canary PRIVATE Threads::Threads)
race_test(canary ${tool} check -- $<TARGET_FILE:races_canary>)
set_tests_properties(check.races.canary PROPERTIES
    PASS_REGULAR_EXPRESSION "FAILED: ThreadSanitizer.*data race")

race_test(generated ${legal}/generate.sh ${tool} $<TARGET_FILE:legal_generator> 1 4 12)
race_test(regressions ${legal}/scenarios.sh ${tool} $<TARGET_FILE:legal_regressions>
    "@(*thread*|callback_*)")
set(threaded "*thread*|*callback*|*_mutex|*_cloned|*_lock|*_handed_over|argument_replaced_*")
# Under a sanitizer a new thread inherits no watchpoints, without which these bugs go unseen.
set(unseen "stale_storage_loaded.*_thread|callback_takes_another_*")
set(threaded "!(${unseen}|!(${threaded}))")
foreach(family bystanders command_buffers crowds events host_lifetimes host_maps host_transfers
        kernel_arguments ordering pipelines)
    race_test(${family} ${rules}/run.sh ${tool} $<TARGET_FILE:rules_${family}> ${threaded})
endforeach()
