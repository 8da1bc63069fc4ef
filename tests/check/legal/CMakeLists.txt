include(../cases/programs.cmake)
set(tool $<TARGET_FILE:clferry_tool>)

clferry_scenario_program(legal_regressions regressions.c)

# scenarios.sh is ../rules/run.sh, which looks for the sources beside its own name.
set(regressions ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.sh ${tool} $<TARGET_FILE:legal_regressions>)
clferry_checked_test(check.regressions.pocl ${regressions} "!(finish_after_long_*)")
clferry_checked_test(check.regressions.rusticl env CASE_PLATFORM=rusticl ${regressions})
clferry_checked_test(check.regressions.intel ${with_intel} ${regressions} "!(finish_after_long_*)")
# NVIDIA's driver overflows the least stack by itself.
clferry_checked_test(check.regressions.gpu env CASE_PLATFORM=gpu ${regressions}
    "!(finish_after_long_*|*_least_stack)")
clferry_label_test(check.regressions.gpu gpu)

set(parts blocks descriptors device_work driver episode main maps objects order random regions
    signals statuses transfers)
list(TRANSFORM parts REPLACE .+ generator/\\0.c)
add_executable(legal_generator ${parts})
target_link_libraries(legal_generator PRIVATE case_common ${CMAKE_DL_LIBS})

set(generate ${CMAKE_CURRENT_SOURCE_DIR}/generate.sh ${tool} $<TARGET_FILE:legal_generator>)
# Four seeds in a row have every limit on descriptors.
set(briefly ${generate} 1 4 12)
clferry_checked_test(check.generated.pocl ${briefly})
clferry_checked_test(check.generated.rusticl env CASE_PLATFORM=rusticl ${briefly})
clferry_checked_test(check.generated.gpu env CASE_PLATFORM=gpu ${briefly})
clferry_label_test(check.generated.gpu gpu)
clferry_checked_test(check.generated.intel ${with_intel} ${briefly})
clferry_checked_test(check.generated.rocm ${with_rocm} ${briefly})
clferry_checked_test(check.generated.early-writes env CLFERRY_PINNED_BUDGET=1M
    OPENCL_LAYERS=$<TARGET_FILE:early_writes> ${briefly} boost)
