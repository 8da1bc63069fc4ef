# GCC installs libbacktrace among its own files, where Clang finds it too.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libbacktrace.a
    OUTPUT_VARIABLE gcc_backtrace OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(gcc_directory "${gcc_backtrace}" DIRECTORY)
list(APPEND CMAKE_LIBRARY_PATH ${gcc_directory})
list(APPEND CMAKE_INCLUDE_PATH ${gcc_directory}/include)
clferry_require(BACKTRACE_LIBRARY LIBRARY libbacktrace.a gcc)
clferry_require(DEMANGLER_LIBRARY LIBRARY libsupc++.a g++)
clferry_require(IBERTY_LIBRARY LIBRARY libiberty.a libiberty-dev)
clferry_require(BACKTRACE_INCLUDE_DIR HEADER backtrace.h gcc)
# Only this header, since Clang cannot use the ones beside it.
configure_file(${BACKTRACE_INCLUDE_DIR}/backtrace.h include/backtrace.h COPYONLY)

# What the layer shares with the tool.
clferry_check_part(check_records
    ../../base/options.c
    ../../layer/descriptors.c
    ../../layer/notices.c
    ../catalogue/catalogue.c
    ../catalogue/library.c
    culprits.c
    globs.c
    journal.c
    notes.c
    options.c
    output.c
    record.c
    render.c
    run.c
    suppressions.c
    table.c
    text.c)
target_link_libraries(check_records PUBLIC check_memory)

clferry_check_part(check_report backtrace.c java.c memo.c modules.c python.c report.c symbols.c)
target_include_directories(check_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(check_report PUBLIC
    check_records ${BACKTRACE_LIBRARY} ${DEMANGLER_LIBRARY} ${IBERTY_LIBRARY}
    Threads::Threads ${CMAKE_DL_LIBS})
# wrap: see symbols.c. now: binding a symbol takes more stack than a signal handler may have.
# static-libgcc: the shared unwinder locks and allocates for the frames that a JIT has registered.
# nodelete: threads and forks call back into the code.
target_link_options(check_report INTERFACE
    LINKER:--wrap=dl_iterate_phdr,--wrap=munmap,--undefined=__wrap_munmap
    LINKER:--wrap=malloc,--wrap=realloc,--wrap=free
    LINKER:--exclude-libs=libbacktrace.a:libsupc++.a:libiberty.a
    -static-libgcc LINKER:-z,now,-z,nodelete)
