include(../cases/programs.cmake)
set(tool $<TARGET_FILE:clferry_tool>)

# scenarios.sh is a link to ../rules/run.sh, which looks for the sources beside its own name.
foreach(family mistakes legal)
    clferry_scenario_program(programs_${family} ${family}.c)
    clferry_checked_test(check.programs.${family}
        ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.sh ${tool} $<TARGET_FILE:programs_${family}>)
endforeach()

# A test for each, so that one that is not installed shows as skipped.
execute_process(COMMAND bash -c [[. ./table.sh && IFS=';' && printf %s "${quick_programs[*]}"]]
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} OUTPUT_VARIABLE quick_programs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS table.sh)
foreach(program ${quick_programs})
    clferry_checked_test(real.${program}
        ${CMAKE_CURRENT_SOURCE_DIR}/run.sh --clferry ${tool} ${program})
    clferry_checked_test(real.${program}.boosted
        ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${program} -- ${tool} boost --path staged)
    clferry_label_test(real.${program} real)
    clferry_label_test(real.${program}.boosted real)
endforeach()
