include(../../cases/programs.cmake)

add_executable(sources_builder builder.c)
target_link_libraries(sources_builder PRIVATE case_common)

set(programs $<TARGET_FILE:clferry_tool> $<TARGET_FILE:sources_builder>)
foreach(script binaries builds)
    set(run ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${programs})
    clferry_checked_test(check.sources.${script} ${run})
    clferry_checked_test(check.rusticl.sources.${script} env CASE_PLATFORM=rusticl ${run})
    clferry_checked_test(check.intel.sources.${script} ${with_intel} ${run})
endforeach()
