clferry_check_part(check_source
    pool.c tokens.c numbers.c inputs.c positions.c macros.c conditions.c preprocess.c
    types.c parser.c parse_types.c parse_expressions.c parse_statements.c
    terms.c intervals.c launch.c
    paths.c values.c variables.c places.c expressions.c statements.c calls.c builtins.c describe.c facts.c)
target_link_libraries(check_source PUBLIC check_memory)
