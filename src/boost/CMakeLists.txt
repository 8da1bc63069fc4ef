add_library(clferry_boost MODULE
    ../layer/handshake.c
    arguments.c
    choice.c
    commands.c
    creations.c
    entry.c
    events.c
    hazards.c
    maps.c
    objects.c
    pinned.c
    pins/pages.c
    pins/pins.c
    proxies.c
    queues.c
    run.c
    stack.c
    transfers.c)
set_target_properties(clferry_boost PROPERTIES OUTPUT_NAME clferry-boost
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_VISIBILITY_PRESET hidden)
target_include_directories(clferry_boost PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(clferry_boost SYSTEM PRIVATE
    ${OpenCL_INCLUDE_DIRS} ${BSD_INCLUDE_DIR} ${UTHASH_INCLUDE_DIR})
# The bare archive, without the loader: a call that did not go down the chain would fail to link.
add_dependencies(clferry_boost clferry_static)
target_link_libraries(clferry_boost PRIVATE $<TARGET_FILE:clferry_static> Threads::Threads ${CMAKE_DL_LIBS})
# now: binding a symbol at its first call takes kilobytes of the caller's stack.
target_link_options(clferry_boost PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-z,now)
if(CLFERRY_SANITIZE)
    target_compile_options(clferry_boost PRIVATE -UNDEBUG)
else()
    target_link_options(clferry_boost PRIVATE LINKER:-z,defs)
endif()

clferry_preload(clferry_frees clferry-frees pins/frees.c)
target_link_options(clferry_frees PRIVATE LINKER:-z,initfirst)
