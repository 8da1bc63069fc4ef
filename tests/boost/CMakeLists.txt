foreach(suite choice harm meaning pins random ways)
    add_executable(test_boost_${suite} test_boost_${suite}.c rig.c)
    target_link_libraries(test_boost_${suite} PRIVATE test_support)
endforeach()
foreach(layer early_writes slow_link)
    add_library(${layer} MODULE ${layer}.c ${PROJECT_SOURCE_DIR}/src/layer/handshake.c)
    target_include_directories(${layer} PRIVATE ${PROJECT_SOURCE_DIR}/src ${OpenCL_INCLUDE_DIRS})
    target_link_libraries(${layer} PRIVATE Threads::Threads)
    set_target_properties(${layer} PROPERTIES C_VISIBILITY_PRESET hidden)
endforeach()

set(tool $<TARGET_FILE:clferry_tool>)
foreach(suite meaning random ways)
    set(program $<TARGET_FILE:test_boost_${suite}>)
    foreach(path auto staged)
        set(boosted ${tool} boost --summary --path ${path} -- ${program})
        foreach(driver pocl rusticl gpu)
            clferry_test(boost.${suite}.${path}.${driver} ${driver} ${boosted} ${driver} ${driver})
        endforeach()
        clferry_test(boost.${suite}.${path}.remote remote
            ${PROJECT_SOURCE_DIR}/tests/with_remote.sh ${CLFERRY_POCL_REMOTE} ${boosted} 1 1)
    endforeach()
    foreach(path map staged)
        if(NOT CLFERRY_SANITIZE)
            clferry_test(boost.${suite}.${path}.checked pocl env CLFERRY_TEST_LEGAL=1
                ${tool} check --warnings-as-errors --
                ${tool} boost --summary --path ${path} -- ${program} pocl pocl)
        endif()
    endforeach()
endforeach()
foreach(driver pocl rusticl gpu)
    clferry_test(boost.harm.${driver} ${driver}
        ${tool} boost --summary --path staged -- $<TARGET_FILE:test_boost_harm> ${driver} ${driver})
endforeach()
set(ways ${tool} boost --summary --path staged -- $<TARGET_FILE:test_boost_ways> pocl pocl)
clferry_test(boost.ways.two-devices pocl env "POCL_DEVICES=pthread pthread" ${ways} *_another_device)
clferry_test(boost.ways.no-room pocl env CLFERRY_PINNED_BUDGET=2M ${ways} without_pinned_*)
clferry_test(boost.ways.early-writes pocl env CLFERRY_PINNED_BUDGET=2M
    OPENCL_LAYERS=$<TARGET_FILE:early_writes> ${ways} *_before_its_turn)
set(pins ${tool} boost --summary --keep-pinned --path staged -- $<TARGET_FILE:test_boost_pins>)
foreach(driver pocl rusticl gpu)
    clferry_test(boost.pins.${driver} ${driver} ${pins} ${driver} ${driver})
endforeach()
clferry_test(boost.pins.auto.gpu gpu
    ${tool} boost --summary --keep-pinned -- $<TARGET_FILE:test_boost_pins> gpu gpu auto_*)
clferry_test(boost.pins.remote remote
    ${PROJECT_SOURCE_DIR}/tests/with_remote.sh ${CLFERRY_POCL_REMOTE} ${pins} 1 1)
if(NOT CLFERRY_SANITIZE)
    clferry_test(boost.meaning.staged.intel intel ${with_intel}
        ${tool} boost --summary --path staged -- $<TARGET_FILE:test_boost_meaning> 0 0)
    clferry_test(boost.pins.checked pocl env CLFERRY_TEST_LEGAL=1
        ${tool} check --warnings-as-errors -- ${pins} pocl pocl)
    add_library(optional_library MODULE optional_library.c)
    target_link_libraries(optional_library PRIVATE ${CMAKE_DL_LIBS})
    clferry_test(boost.pins.loading programs ${tool} boost --keep-pinned --
        sh -c "LD_PRELOAD=$LD_PRELOAD:$<TARGET_FILE:optional_library> exec true")
endif()
clferry_test(boost.choice pocl env OPENCL_LAYERS=$<TARGET_FILE:slow_link>
    ${tool} boost --summary -- $<TARGET_FILE:test_boost_choice> pocl pocl)
clferry_test(boost.launcher programs ${CMAKE_CURRENT_SOURCE_DIR}/launcher.sh ${tool}
    $<TARGET_FILE:test_boost_meaning> ${PROJECT_SOURCE_DIR})
