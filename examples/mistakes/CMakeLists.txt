add_executable(map_once map_once.c)
target_compile_options(map_once PRIVATE -g)
target_link_libraries(map_once PRIVATE clferry::clferry)
