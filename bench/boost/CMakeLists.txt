add_executable(boost_workloads ways.c workloads.c)
target_link_libraries(boost_workloads PRIVATE clferry_harness)
