# clferry_add_test(NAME name [WORKING_DIRECTORY directory] [SUPPRESSIONS file] [OPTIONS flag...]
#                  COMMAND program [argument...])
#
# add_test, under `clferry check`. COMMAND comes last, and its program may be a target. If the
# variable CLFERRY_SARIF_DIRECTORY is set, each test leaves its report there.
cmake_policy(PUSH)
cmake_policy(VERSION 3.16...3.25)

function(clferry_add_test)
    if(NOT TARGET clferry::tool)
        message(FATAL_ERROR "clferry_add_test needs the clferry tool. Build clferry with "
                            "-DCLFERRY_TOOLS=ON.")
    endif()

    # Not by cmake_parse_arguments, which would take the program's arguments for keywords.
    set(head "")
    set(command "")
    set(part head)
    set(index 0)
    while(index LESS ARGC)
        string(REPLACE ";" "$<SEMICOLON>" word "${ARGV${index}}")
        if(part STREQUAL "head" AND word STREQUAL "COMMAND")
            set(part command)
        elseif(NOT command STREQUAL "")
            # The empty expression keeps lists from dropping "", and add_test from seeing a keyword.
            list(APPEND command "$<0:>${word}")
        else()
            list(APPEND ${part} "${word}")
        endif()
        math(EXPR index "${index} + 1")
    endwhile()
    cmake_parse_arguments(arg "" "NAME;WORKING_DIRECTORY;SUPPRESSIONS" OPTIONS ${head})
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "clferry_add_test does not know: ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT DEFINED arg_NAME OR command STREQUAL "")
        message(FATAL_ERROR "clferry_add_test needs a NAME and a COMMAND")
    endif()

    list(POP_FRONT command program)
    if(TARGET "${program}")
        set(program "$<TARGET_FILE:${program}>")
    endif()
    if(DEFINED arg_SUPPRESSIONS)
        get_filename_component(file "${arg_SUPPRESSIONS}" ABSOLUTE)
        list(APPEND arg_OPTIONS --suppressions "${file}")
    endif()
    if(CLFERRY_SARIF_DIRECTORY)
        get_filename_component(directory "${CLFERRY_SARIF_DIRECTORY}" ABSOLUTE
                               BASE_DIR "${CMAKE_BINARY_DIR}")
        file(MAKE_DIRECTORY "${directory}")
        string(REPLACE "%" "%%" directory "${directory}")
        # Names repeat across directories, and may have characters that a file's cannot.
        string(MAKE_C_IDENTIFIER "${arg_NAME}" stem)
        string(MD5 digest "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}")
        string(SUBSTRING ${digest} 0 8 digest)
        list(APPEND arg_OPTIONS --sarif "${directory}/${stem}-${digest}.sarif")
    endif()
    if(NOT DEFINED arg_WORKING_DIRECTORY)
        set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    endif()

    add_test(NAME "${arg_NAME}" WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
             COMMAND $<TARGET_FILE:clferry::tool> check ${arg_OPTIONS} -- "${program}" ${command})
    set_property(TEST "${arg_NAME}" APPEND PROPERTY LABELS clferry)
endfunction()

cmake_policy(POP)
