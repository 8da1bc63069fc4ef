# A library for LD_PRELOAD. It runs before any sanitizer is ready, and in programs that have none.
# It is always optimised, since some of its calls must be tail calls.
function(clferry_preload target file)
    add_library(${target} SHARED ${ARGN} ${PROJECT_SOURCE_DIR}/src/layer/objects.c)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} C_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all -U_FORTIFY_SOURCE -fno-builtin
        -fno-delete-null-pointer-checks -fasynchronous-unwind-tables -ftls-model=initial-exec)
    target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:-z,now,-z,defs,-z,nodelete)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

clferry_preload(clferry_attach clferry-attach
    chain.c children.c descriptors.c entries.c loader.c lookup.c notices.c rebind.c)
target_include_directories(clferry_attach SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
# The address of an entry point must be ours, whoever else defines the name.
target_link_options(clferry_attach PRIVATE LINKER:-Bsymbolic-functions)
