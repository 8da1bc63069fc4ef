include(../cases/programs.cmake)

add_library(rocm_stand_in MODULE
    identity.c layer.c maps.c pinning.c supervisor.c ${PROJECT_SOURCE_DIR}/src/layer/handshake.c)
target_include_directories(rocm_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(rocm_stand_in SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(rocm_stand_in PROPERTIES C_VISIBILITY_PRESET hidden)
# The supervisor must not wait for the dynamic linker, whose caller may be waiting for it.
target_link_options(rocm_stand_in PRIVATE LINKER:-z,now,-z,nodelete)
target_link_libraries(rocm_stand_in PRIVATE Threads::Threads)

add_executable(rocm_protect protect.c)
target_link_libraries(rocm_protect PRIVATE case_common)
add_dependencies(rocm_stand_in rocm_protect)

set(cases ${CMAKE_CURRENT_SOURCE_DIR}/../cases/score.sh $<TARGET_FILE:clferry_tool>
    ${CMAKE_CURRENT_BINARY_DIR}/../cases)
clferry_checked_test(check.rocm.stand-in ${CMAKE_CURRENT_SOURCE_DIR}/self_test.sh
    $<TARGET_FILE:rocm_stand_in> $<TARGET_FILE:rocm_protect>)
clferry_checked_test(check.rocm.map-cases ${with_rocm} ${cases} core_map_*)
clferry_checked_test(check.rocm.cases ${with_rocm} env CASE_PERCENT=90 ${cases} * --kernel-checks all)
