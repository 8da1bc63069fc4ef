clferry_require(UTHASH_INCLUDE_DIR HEADER uthash.h uthash-dev)

# A part of what is loaded into other programs. It hides its symbols and links only libc.
function(clferry_check_part name)
    add_library(${name} STATIC ${ARGN})
    set_target_properties(${name} PROPERTIES
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${name} PUBLIC
        ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_include_directories(${name} SYSTEM PUBLIC
        ${OpenCL_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR} ${BSD_INCLUDE_DIR} ${UTHASH_INCLUDE_DIR})
endfunction()

clferry_check_part(check_memory core/support/allocator.c core/support/memory.c core/support/own_stack.c)
# Other models call the program's malloc at a thread's first use of a variable.
target_compile_options(check_memory PUBLIC -ftls-model=initial-exec)
target_compile_options(check_memory PUBLIC $<$<C_COMPILER_ID:Clang>:-Wthread-safety>)
if(CLFERRY_SANITIZE)
    target_compile_definitions(check_memory PUBLIC CLFERRY_SANITIZED)
    target_compile_options(check_memory PUBLIC -UNDEBUG)
endif()
if(CLFERRY_SANITIZE MATCHES address)
    target_compile_definitions(check_memory PUBLIC CLFERRY_ADDRESS_SANITIZER)
endif()

add_subdirectory(source)
add_subdirectory(report)
add_subdirectory(shim)

file(GLOB model CONFIGURE_DEPENDS core/model/*.c)
clferry_check_part(check_model ${model} ../base/region.c
    core/support/bytes.c core/support/key.c core/support/lines.c core/support/names.c
    core/support/peek.c core/support/ranges.c)
target_link_libraries(check_model PUBLIC check_source check_memory)

# A new detector needs only its folder, and its name in detect/detectors.c.
file(GLOB core CONFIGURE_DEPENDS core/*.c intercept/*.c)
file(GLOB_RECURSE detectors CONFIGURE_DEPENDS detect/*.c)
add_library(clferry_check MODULE ${core} ${detectors}
    ../base/quirks.c ../base/status.c ../layer/handshake.c)
set_target_properties(clferry_check PROPERTIES
    OUTPUT_NAME clferry-check LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_VISIBILITY_PRESET hidden)
target_link_libraries(clferry_check PRIVATE check_model check_report)
