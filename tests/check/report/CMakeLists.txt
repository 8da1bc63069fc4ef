# These tests put a library that reports on demand where the layer would be, so they need no driver.
add_library(report_reporter SHARED reporter.c)
target_link_libraries(report_reporter PRIVATE check_report)

add_library(report_plugin MODULE plugin.c)
add_executable(report_subject subject.c)
target_include_directories(report_subject PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(report_subject PRIVATE PLUGIN_PATH="$<TARGET_FILE:report_plugin>")
add_dependencies(report_subject report_plugin)
foreach(target report_plugin report_subject)
    target_compile_options(${target} PRIVATE
        -g -O1 -fno-optimize-sibling-calls -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
    target_link_libraries(${target} PRIVATE report_reporter Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

add_executable(test_stacks test_stacks.c)
target_include_directories(test_stacks SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_stacks PRIVATE check_report ${CMOCKA_LIBRARY})
# An optimiser would merge or copy the call sites that the test tells apart.
target_compile_options(test_stacks PRIVATE -O0 -fomit-frame-pointer -U_FORTIFY_SOURCE)
clferry_test(report.stacks unit test_stacks)

set(programs $<TARGET_FILE:clferry_tool> $<TARGET_FILE:report_subject>)
foreach(script findings frames kernels launcher suppressions)
    clferry_test(report.${script} programs ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${programs})
endforeach()
clferry_test(report.sarif programs ${CMAKE_CURRENT_SOURCE_DIR}/sarif.sh ${programs}
    ${PROJECT_SOURCE_DIR}/build-schemas/sarif.json)
foreach(kind limits user)
    clferry_test(report.hardships.${kind} programs ${CMAKE_CURRENT_SOURCE_DIR}/hardships.sh
        ${programs} ${kind} $<TARGET_FILE:clferry_attach>)
endforeach()
clferry_test(report.allocator programs ${CMAKE_CURRENT_SOURCE_DIR}/allocator.sh
    $<TARGET_FILE:check_records> $<TARGET_FILE:check_source> $<TARGET_FILE:clferry_attach>)

add_executable(test_signals test_signals.c)
target_include_directories(test_signals SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_signals PRIVATE ${CMOCKA_LIBRARY})
# It is its own program, into which the launcher preloads libraries.
target_compile_options(test_signals PRIVATE -fno-sanitize=all)
target_link_options(test_signals PRIVATE -fno-sanitize=all)
foreach(subcommand check boost trace)
    clferry_test(launcher.signals.${subcommand} programs
        test_signals $<TARGET_FILE:clferry_tool> ${subcommand})
endforeach()

foreach(companion asan c++ gdb java mpirun python rust terminal)
    clferry_test(report.${companion} programs ${CMAKE_CURRENT_SOURCE_DIR}/companions.sh ${programs}
        ${companion} $<TARGET_FILE:report_reporter> ${CLFERRY_SANITIZE})
endforeach()
