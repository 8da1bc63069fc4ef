include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/clferry)

install(TARGETS clferry clferry_static EXPORT clferry_targets)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(CLFERRY_TOOLS)
    install(TARGETS clferry_tool EXPORT clferry_targets)
    get_target_property(loaded_libraries clferry_tool MANUALLY_ADDED_DEPENDENCIES)
    install(TARGETS ${loaded_libraries} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/clferry)
endif()

# The manual pages and the completions are made by running the tool.
if(CLFERRY_TOOLS AND NOT CMAKE_CROSSCOMPILING)
    set(share ${PROJECT_BINARY_DIR}/share)
    file(GLOB inputs man/* packaging/* include/clferry/*.h)
    add_custom_command(OUTPUT ${share}/stamp
        COMMAND ${PROJECT_SOURCE_DIR}/man/generate.sh $<TARGET_FILE:clferry_tool> ${share}/man
        COMMAND ${PROJECT_SOURCE_DIR}/packaging/completions.sh $<TARGET_FILE:clferry_tool> ${share}
        COMMAND ${CMAKE_COMMAND} -E touch ${share}/stamp
        DEPENDS clferry_tool ${inputs}
        COMMENT "Generating the manual pages and the shell completions" VERBATIM)
    add_custom_target(clferry_manual ALL DEPENDS ${share}/stamp)
    install(DIRECTORY ${share}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR})
    install(DIRECTORY ${share}/bash-completion ${share}/fish ${share}/zsh
            DESTINATION ${CMAKE_INSTALL_DATADIR})
endif()

install(EXPORT clferry_targets NAMESPACE clferry:: FILE clferry-targets.cmake
        DESTINATION ${package_directory})
write_basic_package_version_file(clferry-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/clferry-config.cmake cmake/clferry-add-test.cmake
              ${PROJECT_BINARY_DIR}/clferry-config-version.cmake
        DESTINATION ${package_directory})

# Paths relative to the .pc file keep an installed tree movable.
set(pc_directory ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_includedir ${pc_directory} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/clferry.pc.in clferry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clferry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
