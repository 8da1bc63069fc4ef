foreach(example file_histogram host_data persistent_kernel pinned_loop pointer_graph stencil
        stream_filter tiled_cholesky two_contexts)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE clferry::clferry)
endforeach()

target_link_libraries(tiled_cholesky PRIVATE m)
find_path(CLBLAST_INCLUDE_DIR clblast_c.h)
find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_INCLUDE_DIR AND CLBLAST_LIBRARY)
    target_compile_definitions(tiled_cholesky PRIVATE HAVE_CLBLAST)
    target_link_libraries(tiled_cholesky PRIVATE ${CLBLAST_LIBRARY})
endif()
