if(CLFERRY_SANITIZE)
    return()
endif()
foreach(way prefix deb fetch)
    clferry_test(install.${way} programs ${CMAKE_CURRENT_SOURCE_DIR}/${way}.sh ${PROJECT_BINARY_DIR})
endforeach()
clferry_test(install.manual programs ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${PROJECT_BINARY_DIR})
clferry_test(install.headers.gcc programs ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh gcc g++)
clferry_test(install.headers.clang programs ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh clang clang++)
foreach(shell bash fish zsh)
    clferry_test(install.completion.${shell} programs
        ${CMAKE_CURRENT_SOURCE_DIR}/completion.sh ${PROJECT_BINARY_DIR} ${shell})
endforeach()

# The tests build the client themselves; this gives the linter its flags.
add_library(install_client OBJECT client/client.c)
target_link_libraries(install_client PRIVATE clferry::clferry)
