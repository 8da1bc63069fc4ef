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

clferry_check_part(check_memory support/memory.c)
if(CLFERRY_SANITIZE)
    target_compile_definitions(check_memory PUBLIC CLFERRY_SANITIZED)
endif()

add_subdirectory(kernel)
add_subdirectory(report)
add_subdirectory(shim)
