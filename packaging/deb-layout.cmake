# Makes the staged files what Debian expects.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
file(RENAME "${share}/doc/clferry/LICENSE" "${share}/doc/clferry/copyright")
if(EXISTS "${share}/zsh/site-functions")
    file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
endif()

# CPack strips only what is linked.
file(GLOB_RECURSE archives "${CPACK_TEMPORARY_DIRECTORY}/*.a")
execute_process(COMMAND "${CPACK_STRIP_PROGRAM}" --strip-debug ${archives})

# Whatever the umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}/usr")
