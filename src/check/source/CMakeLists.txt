clferry_check_part(check_source
    pool.c tokens.c numbers.c inputs.c positions.c macros.c conditions.c preprocess.c
    types.c parser.c parse_types.c parse_expressions.c parse_statements.c
    terms.c intervals.c launch.c
    paths.c values.c variables.c places.c expressions.c statements.c calls.c builtins.c describe.c facts.c
    twin/accesses.c twin/bounds.c twin/builtins.c twin/edits.c twin/functions.c twin/images.c
    twin/lanes.c twin/openers.c twin/prelude.c twin/sites.c twin/survey.c twin/synchronisation.c
    twin/touches.c twin/twin.c twin/unset.c twin/votes.c twin/walk.c twin/walk_statements.c)
foreach(part prelude shadow synchronisation unset)
    clferry_embed(${CMAKE_CURRENT_SOURCE_DIR}/twin/${part}.cl)
endforeach()
target_include_directories(check_source PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(check_source PUBLIC check_memory)
