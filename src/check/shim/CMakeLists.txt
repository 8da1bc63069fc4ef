clferry_preload(clferry_shim clferry-shim
    actions.c exec.c heap.c io.c jemalloc.c mappings.c masks.c next.c shadow.c shim.c threads.c)
# Sanitizers and profilers walk frame pointers from inside the functions that we forward to.
target_compile_options(clferry_shim PRIVATE -fno-omit-frame-pointer)
