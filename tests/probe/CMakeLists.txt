add_library(probe_odd_driver MODULE odd_driver.c)
target_include_directories(probe_odd_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(tool $<TARGET_FILE:clferry_tool>)
# Alone, since it pairs its device with each other one, and ThreadSanitizer cannot follow rusticl.
clferry_test(probe.pocl pocl env -u RUSTICL_ENABLE ${here}/drivers.sh ${tool} pocl)
clferry_test(probe.pocl-basic pocl env POCL_DEVICES=basic ${here}/drivers.sh ${tool} pocl-basic)
clferry_test(probe.rusticl rusticl ${here}/drivers.sh ${tool} rusticl)
clferry_test(probe.two-platforms rusticl ${here}/drivers.sh ${tool} two-platforms)
clferry_test(probe.remote remote ${here}/../with_remote.sh ${CLFERRY_POCL_REMOTE}
    ${here}/drivers.sh ${tool} remote)
clferry_test(probe.odd-driver pocl ${here}/odd_driver.sh ${tool} $<TARGET_FILE:probe_odd_driver>)
clferry_test(probe.docs programs ${here}/docs.sh ${tool} ${PROJECT_SOURCE_DIR}/docs/probe.md)
clferry_test(probe.rules check ${here}/rules.sh ${tool} pocl "${CLFERRY_SANITIZE}")
