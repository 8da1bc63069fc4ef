add_executable(clferry_bench
    bookkeeping.c
    coherent.c
    compare.c
    link_speed.c
    main.c
    messages.c
    overheads.c
    pool.c
    product.c
    sizes.c
    starpu.c
    stream.c
    tiles.c
    tree.c
    ways.c
    words.c)
target_link_libraries(clferry_bench PRIVATE clferry_harness)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(STARPU QUIET starpu-1.3)
endif()
if(STARPU_FOUND)
    target_compile_definitions(clferry_bench PRIVATE HAVE_STARPU)
    # An imported target would refuse StarPU's list of directories, some of which do not exist.
    target_include_directories(clferry_bench SYSTEM PRIVATE ${STARPU_INCLUDE_DIRS})
    target_compile_options(clferry_bench PRIVATE ${STARPU_CFLAGS_OTHER})
    target_link_libraries(clferry_bench PRIVATE ${STARPU_LINK_LIBRARIES})
endif()

if(CLFERRY_HAS_CPP)
    add_executable(bench_from_cpp EXCLUDE_FROM_ALL bindings/from_cpp.cpp)
    target_link_libraries(bench_from_cpp PRIVATE clferry::clferry)
endif()
if(TARGET clferry_python)
    add_custom_target(bench_bindings COMMAND bench_from_cpp
        COMMAND env PYTHONPATH=${PROJECT_BINARY_DIR}/python ${Python_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/bindings/from_python.py $<TARGET_FILE:clferry>
        DEPENDS clferry_python USES_TERMINAL)
endif()
