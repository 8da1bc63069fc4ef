include(programs.cmake)

add_library(case_common STATIC common.c raw-io.c)
target_include_directories(case_common PUBLIC .)
target_link_libraries(case_common PUBLIC OpenCL::OpenCL Threads::Threads rt)

add_custom_target(check_cases)
file(GLOB cases CONFIGURE_DEPENDS *_*.c)
foreach(source ${cases})
    get_filename_component(name ${source} NAME_WE)
    add_executable(case_${name} ${source})
    set_target_properties(case_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(case_${name} PRIVATE case_common)
    add_dependencies(check_cases case_${name})
endforeach()

set(score ${CMAKE_CURRENT_SOURCE_DIR}/score.sh $<TARGET_FILE:clferry_tool> ${CMAKE_CURRENT_BINARY_DIR})
clferry_checked_test(check.cases ${score})
clferry_checked_test(check.cases.core ${score} core_*)
clferry_checked_test(check.cases.all-drivers env CASE_ALL_DRIVERS=1 ${score})
clferry_checked_test(check.cases.no-watchpoints ${score} core_* --no-watchpoints)
clferry_checked_test(check.rusticl.cases env CASE_PLATFORM=rusticl ${score} legal_*)
clferry_checked_test(check.intel.cases ${with_intel} ${score})
