foreach(example file_histogram host_data pinned_loop stencil two_contexts)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE clferry::clferry)
endforeach()
