if(NOT TARGET clferry_python)
    clferry_test(python programs sh -c "echo skipped: the Python package is not built && exit 77")
    return()
endif()
set(with_package env PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1
    PYOPENCL_NO_CACHE=1 PYOPENCL_CTX=portable)
set(pytest ${Python_EXECUTABLE} -m pytest -p no:cacheprovider -q --tb=short)
set(strict $<TARGET_FILE:clferry_tool> check --warnings-as-errors --notes none --)

clferry_test(python.pocl pocl ${with_package} ${pytest} ${CMAKE_CURRENT_SOURCE_DIR})
foreach(driver rusticl gpu)
    clferry_test(python.${driver} ${driver}
        ${with_package} CASE_PLATFORM=${driver} ${pytest} ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
clferry_test(python.checked check ${with_package} ${strict} ${pytest} -p pytest_clferry
    ${CMAKE_CURRENT_SOURCE_DIR})
clferry_test(python.plugin check ${with_package} ${CMAKE_CURRENT_SOURCE_DIR}/plugin.sh
    $<TARGET_FILE:clferry_tool> ${pytest} -p pytest_clferry)
foreach(example heat moving_average)
    clferry_test(python.example.${example} check ${with_package} ${strict} ${Python_EXECUTABLE}
        ${PROJECT_SOURCE_DIR}/examples/python/${example}.py)
endforeach()
foreach(way wheel git)
    clferry_test(python.install.${way} programs ${with_package}
        ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${Python_EXECUTABLE} ${way})
    # It builds the whole tool.
    set_tests_properties(python.install.${way} PROPERTIES PROCESSORS 2 TIMEOUT 900)
endforeach()
