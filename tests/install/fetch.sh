#!/usr/bin/env bash
# Builds the library inside a client's project, which gets it from a git URL.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
need git

origin=$scratch/origin
mkdir "$origin"
cp -r "$source_directory"/{CMakeLists.txt,cmake,include,src} "$origin"
export GIT_CONFIG_GLOBAL=/dev/null
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
run 0 git -C "$origin" init --initial-branch main
run 0 git -C "$origin" add .
run 0 git -C "$origin" -c user.name=test -c user.email= commit --message 'The sources'

build=$scratch/build
configure=(cmake -S "$here/client" -B "$build" -DCLFERRY_URL="file://$origin")
run 0 "${configure[@]}"
# The tool's dependencies were not even looked for, and the client's choices stand.
run 1 grep -iE '^(jansson|uthash|backtrace|cmocka|starpu|cpack)' "$build/CMakeCache.txt"
run 0 grep -x 'CMAKE_BUILD_TYPE:STRING=' "$build/CMakeCache.txt"
run 0 cmake --build "$build" --parallel 2
run 0 "$build/shared_client"
run 0 "$build/static_client"
run 0 cmake --install "$build" --prefix "$scratch/prefix"
[ ! -e "$scratch/prefix" ] || fail "clferry was installed with the client"

run 1 "${configure[@]}" -DMISTAKE=true
says err CLFERRY_TOOLS=ON
run 0 "${configure[@]}" -DMISTAKE=true -DCLFERRY_TOOLS=ON
run 0 grep -F 'clferry-build/clferry" "check"' "$build/CTestTestfile.cmake"
