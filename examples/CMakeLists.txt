foreach(example file_histogram host_data persistent_kernel pinned_loop pointer_graph stencil two_contexts)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE clferry::clferry)
endforeach()
