if(NOT CLFERRY_SANITIZE)
    clferry_test(abi.baseline programs ${CMAKE_CURRENT_SOURCE_DIR}/baseline.sh ${PROJECT_BINARY_DIR})
    clferry_test(abi.exports programs ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${PROJECT_BINARY_DIR})
endif()
