# `cpack` in the build directory makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The clferry authors" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_VENDOR "The clferry authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "library and tools for OpenCL host and device memory")
set(CPACK_PACKAGE_DESCRIPTION
"libclferry shares memory between a host and OpenCL devices, legally and at
link speed. The clferry tool names the lines of a program that misuse such
memory, speeds up its transfers, and measures what a driver does.")
set(CPACK_STRIP_FILES ON)
set(CPACK_STRIP_PROGRAM ${CMAKE_STRIP})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Running needs some driver, and compiling a client needs OpenCL's headers.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "pocl-opencl-icd | opencl-icd, ocl-icd-opencl-dev | opencl-dev")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb-layout.cmake)
include(CPack)
