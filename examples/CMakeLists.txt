foreach(example file_histogram pinned_loop)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE clferry::clferry)
endforeach()
