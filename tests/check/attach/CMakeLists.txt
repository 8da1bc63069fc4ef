# No sanitizer: its runtime would stand between these programs and dlopen.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
include_directories(${PROJECT_SOURCE_DIR}/src)
include_directories(SYSTEM ${OpenCL_INCLUDE_DIRS})
link_libraries(${CMAKE_DL_LIBS})
# The script chooses the loader through LD_LIBRARY_PATH.
set(CMAKE_SKIP_BUILD_RPATH ON)

add_custom_target(attach_fixtures)
add_dependencies(attach_fixtures clferry_attach clferry_shim)

function(attach_fixture name kind source)
    if(kind STREQUAL PROGRAM)
        add_executable(attach_${name} ${source})
    else()
        add_library(attach_${name} ${kind} ${source})
    endif()
    set_target_properties(attach_${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(attach_${name} PRIVATE ${ARGN})
    add_dependencies(attach_fixtures attach_${name})
endfunction()

foreach(layer inner outer newer)
    attach_fixture(${layer} MODULE logging_layer.c)
    target_compile_definitions(attach_${layer} PRIVATE NAME="${layer}")
endforeach()
target_compile_definitions(attach_newer PRIVATE ONLY_WITH_PROPERTIES)

attach_fixture(loader SHARED old_loader.c)
set_target_properties(attach_loader PROPERTIES
    OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY old)
target_link_options(attach_loader PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/old_loader.map)

attach_fixture(driver SHARED toy_driver.c)
target_link_options(attach_driver PRIVATE LINKER:-z,relro,-z,now)

attach_fixture(linked PROGRAM client.c attach_loader)
attach_fixture(direct PROGRAM client.c attach_driver)
attach_fixture(plugin MODULE client.c attach_loader)
attach_fixture(direct_plugin MODULE client.c attach_driver)
attach_fixture(host PROGRAM host.c)
set_target_properties(attach_host PROPERTIES POSITION_INDEPENDENT_CODE ON)

foreach(part old-loader ocl-icd no-loader python)
    clferry_test(attach.${part} programs ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${part}
        ${CMAKE_CURRENT_BINARY_DIR} $<TARGET_FILE:clferry_shim>:$<TARGET_FILE:clferry_attach>)
endforeach()
