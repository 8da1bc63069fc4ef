# It borrows the checker's stacks and its allocator.
add_library(clferry_trace MODULE
    ../base/quirks.c ../layer/handshake.c commands.c entry.c memory.c names.c queues.c spool.c)
set_target_properties(clferry_trace PROPERTIES OUTPUT_NAME clferry-trace
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_VISIBILITY_PRESET hidden)
target_link_libraries(clferry_trace PRIVATE check_report)
