# These programs bring no sanitizer, whose allocator and handlers would be tested in place of libc's.
add_compile_options(-fno-sanitize=all -fno-builtin)
add_link_options(-fno-sanitize=all)
include_directories(${PROJECT_SOURCE_DIR}/src)
include_directories(SYSTEM ${CMOCKA_INCLUDE_DIR})
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})

set(shim $<TARGET_FILE:clferry_shim>)
foreach(program test_blocks test_calls signal_scenes own_malloc)
    add_executable(shim_${program} ${program}.c)
    add_dependencies(shim_${program} clferry_shim)
endforeach()
foreach(suite blocks calls)
    target_sources(shim_test_${suite} PRIVATE recorder.c)
    target_link_libraries(shim_test_${suite} PRIVATE ${CMOCKA_LIBRARY})
    clferry_test(shim.${suite} unit env LD_PRELOAD=${shim} $<TARGET_FILE:shim_test_${suite}>)
endforeach()
clferry_test(shim.own_malloc unit env LD_PRELOAD=${shim} $<TARGET_FILE:shim_own_malloc>)
clferry_test(shim.signals unit
    ${CMAKE_CURRENT_SOURCE_DIR}/signals.sh ${shim} $<TARGET_FILE:shim_signal_scenes>)

set(allocators ${CMAKE_CURRENT_SOURCE_DIR}/allocators.sh ${shim})
clferry_test(shim.jemalloc-preloaded programs
    ${allocators} jemalloc-preloaded $<TARGET_FILE:shim_test_blocks>)
clferry_test(shim.jemalloc-linked programs ${allocators} jemalloc-linked)
foreach(compiler gcc clang)
    clferry_test(shim.asan-${compiler} programs ${allocators} asan ${compiler})
endforeach()
