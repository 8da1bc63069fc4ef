include(CMakePackageConfigHelpers)

install(TARGETS clferry clferry_static EXPORT clferry_targets)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(CLFERRY_TOOLS)
    install(TARGETS clferry_tool)
    foreach(library clferry_check clferry_shim clferry_attach)
        if(TARGET ${library})
            add_dependencies(clferry_tool ${library})
            install(TARGETS ${library} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/clferry)
        endif()
    endforeach()
endif()

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/clferry)
install(EXPORT clferry_targets NAMESPACE clferry:: FILE clferry-targets.cmake
        DESTINATION ${package_directory})
write_basic_package_version_file(clferry-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/clferry-config.cmake ${PROJECT_BINARY_DIR}/clferry-config-version.cmake
        DESTINATION ${package_directory})

# Paths relative to the .pc file keep an installed tree movable.
set(pc_directory ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_includedir ${pc_directory} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/clferry.pc.in clferry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clferry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
