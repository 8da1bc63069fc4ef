include(../cases/programs.cmake)
set(tool $<TARGET_FILE:clferry_tool>)

add_executable(launch_forms launch_forms.c)
target_link_libraries(launch_forms PRIVATE case_common)
add_executable(generate_forms generate_forms.c)
add_executable(generate_races generate_races.c)
foreach(family footprints launches harmless shadows)
    clferry_scenario_program(kernels_${family} ${family}.c)
endforeach()

set(forms ${CMAKE_CURRENT_SOURCE_DIR}/forms.sh ${tool} ${CMAKE_CURRENT_BINARY_DIR})
# scenarios.sh is a link to ../rules/run.sh, which looks for the sources beside its own name.
set(scenarios ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.sh ${tool})

set(on_pocl)
set(on_intel ${with_intel})
set(on_rusticl env CASE_PLATFORM=rusticl CLFERRY_CHECK_KERNEL_CHECKS=bounds)
set(on_rocm ${with_rocm})
set(on_gpu env CASE_PLATFORM=gpu CLFERRY_CHECK_KERNEL_CHECKS=all)

set(of_deep_twins races more-races unset footprints shadows)

function(kernels_test name)
    foreach(driver pocl intel rusticl gpu)
        if(driver STREQUAL rusticl AND name IN_LIST of_deep_twins)
            clferry_skipped_test(check.kernels.${name}.rusticl "a compiler that builds deep twins")
        else()
            clferry_checked_test(check.kernels.${name}.${driver} ${on_${driver}} ${ARGN})
        endif()
    endforeach()
    clferry_label_test(check.kernels.${name}.gpu gpu)
endfunction()

kernels_test(forms ${forms} pointers calls)
kernels_test(bounds-only env CLFERRY_CHECK_KERNEL_CHECKS=bounds ${forms} barriers copies)
kernels_test(more-forms ${forms} aggregates barriers copies images rare_images svm text
    builtins assembly lucky)
kernels_test(dialects ${forms} generic:-cl-std=CL2.0 generic:-cl-std=CL3.0 text:crlf
    exchange:-cl-std=CL3.0 calls:-cl-std=CL1.1 pointers:-cl-std=CL2.0 aggregates:-cl-std=CL3.0)
kernels_test(races ${forms} races divergence)
kernels_test(unset ${forms} unset)
kernels_test(more-races ${forms} epochs exits switches returns fences variables
    variables:-cl-std=CL3.0 orders:-cl-std=CL3.0 sub_groups:-cl-std=CL3.0 collectives:-cl-std=CL3.0
    unset:-cl-std=CL3.0 races-1 races-2 races-3 races-4
    races:-D_CK_NO_LONG_ATOMICS races-5:-D_CK_NO_LONG_ATOMICS)
kernels_test(generated ${forms} 1)
kernels_test(more-generated ${forms} 2 3 4 5 6:-cl-std=CL1.1 7:-cl-std=CL3.0)
# Only the cache knows the source of a binary.
kernels_test(launches env CLFERRY_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
    ${scenarios} $<TARGET_FILE:kernels_launches>)
kernels_test(footprints ${scenarios} $<TARGET_FILE:kernels_footprints>)
kernels_test(shadows ${scenarios} $<TARGET_FILE:kernels_shadows>)
kernels_test(harmless ${scenarios} $<TARGET_FILE:kernels_harmless>)
kernels_test(report ${CMAKE_CURRENT_SOURCE_DIR}/report.sh ${tool} $<TARGET_FILE:kernels_launches>
    $<TARGET_FILE:rules_command_buffers> $<TARGET_FILE:kernels_shadows>)
clferry_checked_test(check.kernels.harmless.rocm ${on_rocm} ${scenarios} $<TARGET_FILE:kernels_harmless>)

clferry_checked_test(check.kernels.oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/forms.sh oclgrind
    ${CMAKE_CURRENT_BINARY_DIR} calls copies 1 2 3 4 5 6 7)
