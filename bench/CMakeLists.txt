add_executable(clferry_bench
    contest.c
    link_speed.c
    main.c
    overheads.c
    pool.c
    sizes.c)
target_link_libraries(clferry_bench PRIVATE clferry_harness)
