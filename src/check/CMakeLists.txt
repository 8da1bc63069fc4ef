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

clferry_check_part(check_memory support/allocator.c support/memory.c support/own_stack.c)
# Other models call the program's malloc at a thread's first use of a variable.
target_compile_options(check_memory PUBLIC -ftls-model=initial-exec)
if(CLFERRY_SANITIZE)
    target_compile_definitions(check_memory PUBLIC CLFERRY_SANITIZED)
endif()
if(CLFERRY_SANITIZE MATCHES address)
    target_compile_definitions(check_memory PUBLIC CLFERRY_ADDRESS_SANITIZER)
endif()

add_subdirectory(kernel)
add_subdirectory(report)
add_subdirectory(shim)

clferry_check_part(check_model
    ../base/region.c
    model/command.c
    model/device_addresses.c
    model/gates.c
    model/host_memory.c
    model/images.c
    model/kernels.c
    model/launch.c
    model/links.c
    model/mappings.c
    model/memory.c
    model/model.c
    model/objects.c
    model/order.c
    model/queues.c
    support/bytes.c
    support/lines.c
    support/names.c
    support/peek.c
    support/ranges.c)
target_link_libraries(check_model PUBLIC check_kernel check_memory)

add_library(clferry_check MODULE
    ../base/quirks.c
    ../base/status.c
    ../layer/handshake.c
    intercept/advice/churn.c
    intercept/advice/paths.c
    intercept/advice/uploads.c
    intercept/callbacks.c
    intercept/calls.c
    intercept/command_buffers.c
    intercept/contexts.c
    intercept/dump.c
    intercept/enqueue.c
    intercept/entry.c
    intercept/events.c
    intercept/extensions.c
    intercept/inspection.c
    intercept/kernels.c
    intercept/launches.c
    intercept/maps.c
    intercept/markers.c
    intercept/memory.c
    intercept/programs.c
    intercept/recording.c
    intercept/references.c
    intercept/semaphores.c
    intercept/sharing.c
    intercept/signatures.c
    intercept/svm.c
    intercept/transfers.c
    intercept/uses.c
    intercept/usm.c
    intercept/vendors.c
    intercept/waits.c
    rules/events.c
    rules/extensions.c
    rules/failures.c
    rules/finding.c
    rules/handles.c
    rules/host_access.c
    rules/host_pointers.c
    rules/kernels.c
    rules/lifetimes.c
    rules/mapped_access.c
    rules/maps.c
    rules/races.c
    rules/svm.c
    rules/svm_access.c
    rules/svm_pointers.c
    watch/guards.c
    watch/host.c
    watch/listener.c
    watch/mapping_plans.c
    watch/plans.c
    watch/sampling.c
    watch/snapshots.c
    watch/steps.c
    watch/traffic.c
    watch/tripwires.c
    watch/variables.c
    watch/watchpoints.c)
set_target_properties(clferry_check PROPERTIES
    OUTPUT_NAME clferry-check LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_VISIBILITY_PRESET hidden)
target_link_libraries(clferry_check PRIVATE check_model check_report)
