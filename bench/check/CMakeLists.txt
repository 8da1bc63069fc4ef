add_executable(check_workloads workloads.c)
target_include_directories(check_workloads PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(check_workloads PRIVATE clferry::clferry Threads::Threads)
