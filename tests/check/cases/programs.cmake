# How the cases and the rule scenarios are built and registered.

# They stand for users' programs and have bugs on purpose, so no sanitizer may get there first.
add_compile_options(-g -O1 -fno-sanitize=all)
# A checker built with ThreadSanitizer needs that runtime in the program, though.
if(NOT CLFERRY_SANITIZE STREQUAL thread)
    add_link_options(-fno-sanitize=all)
endif()

function(clferry_scenario_program name source)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE ../rules)
    # A finding must have a frame in the scenario, even where a call is its last statement.
    target_compile_options(${name} PRIVATE -fno-optimize-sibling-calls)
    target_link_libraries(${name} PRIVATE scenario_support)
    add_dependencies(check_scenarios ${name})
endfunction()

function(clferry_skipped_test name missing)
    clferry_test(${name} check sh -c "echo skipped: needs ${missing} && exit 77")
endfunction()

# A checker built with a sanitizer's runtime cannot be loaded into a program built without it.
function(clferry_checked_test name)
    if(CLFERRY_SANITIZE MATCHES "address|thread")
        clferry_skipped_test(${name} "a checker built without that sanitizer")
    else()
        clferry_test(${name} check ${ARGN})
    endif()
endfunction()

set(with_rocm ${PROJECT_SOURCE_DIR}/tests/check/rocm/with_rocm.sh $<TARGET_FILE:rocm_stand_in>)
