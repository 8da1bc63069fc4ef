# The package's module. setup.py builds it for a wheel; otherwise the package is put together in the
# build directory, for the tests.
Python_add_library(clferry_python MODULE WITH_SOABI
    native/arrays.cpp native/links.cpp native/module.cpp native/streams.cpp)
set(package ${CMAKE_CURRENT_BINARY_DIR}/clferry)
set_target_properties(clferry_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
    CXX_VISIBILITY_PRESET hidden)
target_include_directories(clferry_python SYSTEM PRIVATE ${PYBIND11_INCLUDE_DIR})
target_precompile_headers(clferry_python PRIVATE native/handles.hpp)
target_compile_options(clferry_python PRIVATE -g1)
target_link_libraries(clferry_python PRIVATE clferry::clferry_static)
target_link_options(clferry_python PRIVATE LINKER:--exclude-libs=ALL)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/src src/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/src/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

install(TARGETS clferry_python LIBRARY DESTINATION . COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS clferry_tool DESTINATION tool/${CMAKE_INSTALL_BINDIR} COMPONENT wheel EXCLUDE_FROM_ALL)
get_target_property(loaded_libraries clferry_tool MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${loaded_libraries} LIBRARY DESTINATION tool/${CMAKE_INSTALL_LIBDIR}/clferry
    COMPONENT wheel EXCLUDE_FROM_ALL)
