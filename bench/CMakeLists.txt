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
