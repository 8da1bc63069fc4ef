clferry_require(XXHASH_INCLUDE_DIR HEADER xxhash.h libxxhash-dev)
clferry_require(BSD_INCLUDE_DIR HEADER bsd/sys/tree.h libbsd-dev)

# Assertions name files from the root of the project, wherever that is.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
clferry_embed(${PROJECT_SOURCE_DIR}/include/clferry/offset.h)
clferry_embed(${CMAKE_CURRENT_SOURCE_DIR}/lib/channel/kernels.cl)

add_library(clferry_objects OBJECT
    base/box_map.c
    base/claims.c
    base/error.c
    base/options.c
    base/quirks.c
    base/region.c
    base/settings.c
    base/sized_struct.c
    base/status.c
    base/system.c
    base/version.c
    lib/buffer/acquire.c
    lib/buffer/budget.c
    lib/buffer/buffer.c
    lib/buffer/coherence.c
    lib/buffer/copies.c
    lib/buffer/holds.c
    lib/buffer/move.c
    lib/buffer/move_job.c
    lib/buffer/order.c
    lib/buffer/outcomes.c
    lib/buffer/pages.c
    lib/buffer/residency.c
    lib/buffer/shape.c
    lib/buffer/sheets.c
    lib/buffer/traffic.c
    lib/buffer/uses.c
    lib/channel/batched.c
    lib/channel/channel.c
    lib/channel/exchange.c
    lib/channel/persistent.c
    lib/channel/program.c
    lib/channel/self_test.c
    lib/channel/shared_memory.c
    lib/launch/launch.c
    lib/stream/params.c
    lib/stream/ports.c
    lib/stream/stream.c
    lib/svm/access.c
    lib/svm/arena.c
    lib/svm/binding.c
    lib/svm/heap.c
    lib/svm/slabs.c
    lib/svm/users.c
    lib/transfer/bounce.c
    lib/transfer/config.c
    lib/transfer/copy.c
    lib/transfer/costs.c
    lib/transfer/creation.c
    lib/transfer/device.c
    lib/transfer/events.c
    lib/transfer/host_pool.c
    lib/transfer/images.c
    lib/transfer/job.c
    lib/transfer/link.c
    lib/transfer/loader.c
    lib/transfer/mem_pool.c
    lib/transfer/paths.c
    lib/transfer/patience.c
    lib/transfer/pinning.c
    lib/transfer/relay.c
    lib/transfer/request.c
    lib/transfer/route.c
    lib/transfer/scheduler.c
    lib/transfer/scratch.c
    lib/transfer/staged.c
    lib/transfer/staging.c
    lib/transfer/transfer.c
    lib/transfer/trays.c
    lib/transfer/tuner.c
    lib/transfer/tuning_cache.c
    lib/transfer/verdicts.c
    lib/transfer/waiting.c
    lib/transfer/whole.c
    lib/transfer/workers.c)
set_target_properties(clferry_objects PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(clferry_objects PRIVATE
    . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(clferry_objects SYSTEM PRIVATE
    ${OpenCL_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR} ${BSD_INCLUDE_DIR})

if(CLFERRY_SANITIZE)
    target_compile_options(clferry_objects PRIVATE -UNDEBUG)
endif()

add_library(clferry SHARED $<TARGET_OBJECTS:clferry_objects>)
add_library(clferry_static STATIC $<TARGET_OBJECTS:clferry_objects>)
foreach(library clferry clferry_static)
    add_library(clferry::${library} ALIAS ${library})
    set_target_properties(${library} PROPERTIES
        OUTPUT_NAME clferry
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${library} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
endforeach()
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libclferry.map)
set_target_properties(clferry PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${version_script})
# nodelete: a link that outlives dlclose still has threads in the library's code.
target_link_options(clferry PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete)

if(NOT CLFERRY_TOOLS)
    return()
endif()

# Finding devices, timing and checkable data, for the probe, the benchmarks and the tests.
add_library(clferry_harness STATIC probe/devices.c probe/pattern.c probe/stopwatch.c)
target_include_directories(clferry_harness PUBLIC .)
target_include_directories(clferry_harness SYSTEM PUBLIC ${BSD_INCLUDE_DIR})
target_link_libraries(clferry_harness PUBLIC clferry_static Threads::Threads)

add_subdirectory(layer)
add_subdirectory(check)
add_subdirectory(boost)
add_subdirectory(trace)

clferry_require(JANSSON_INCLUDE_DIR HEADER jansson.h libjansson-dev)
clferry_require(JANSSON_LIBRARY LIBRARY jansson libjansson-dev)
add_executable(clferry_tool
    cli/boost/summary.c
    cli/boost_command.c
    cli/check/environment.c
    cli/check/json.c
    cli/check/merge.c
    cli/check/notices.c
    cli/check/outputs.c
    cli/check/sarif.c
    cli/check_command.c
    cli/command.c
    cli/explain_command.c
    cli/launcher/attach.c
    cli/launcher/output.c
    cli/launcher/program.c
    cli/launcher/witness.c
    cli/main.c
    cli/probe_command.c
    cli/settings_command.c
    cli/trace/chrome.c
    cli/trace/names.c
    cli/trace/saving.c
    cli/trace/screen.c
    cli/trace/sites.c
    cli/trace/spools.c
    cli/trace/totals.c
    cli/trace_command.c)
add_executable(clferry::tool ALIAS clferry_tool)
set_target_properties(clferry_tool PROPERTIES
    OUTPUT_NAME clferry EXPORT_NAME tool RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(clferry_tool SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(clferry_tool PRIVATE check_report clferry_harness ${JANSSON_LIBRARY} m)
# What it loads into programs. These are installed with it.
add_dependencies(clferry_tool
    clferry_attach clferry_boost clferry_check clferry_frees clferry_shim clferry_trace)

# The installed tool finds what it loads into programs by a relative path, so a prefix can move.
file(RELATIVE_PATH tool_to_libraries
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/clferry)
target_compile_definitions(clferry_tool PRIVATE CLFERRY_TOOL_TO_LIBRARIES="${tool_to_libraries}")
add_subdirectory(probe)
