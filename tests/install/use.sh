#!/usr/bin/env bash
# Does with an installed tree all that a user would.
# usage: use.sh PREFIX
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
prefix=$1
libraries=$(dirname "$(find "$prefix" -name libclferry.a)")
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$libraries/pkgconfig
cd "$source_directory" || exit
mkdir .git

run 0 clferry --version
says out "clferry $(pkg-config --modversion clferry)"
run 0 clferry probe --device 0 --only transfers --seconds 0.1
says out 'Recommendation'
run 0 clferry probe --device 0 --experiment loop-map
says out 'loop-map'

# shellcheck disable=SC2162 # pkg-config puts a backslash before a space
read -a flags <<<"$(pkg-config --cflags --libs clferry)"
flags+=("-Wl,-rpath,$libraries")
run 0 cc -std=c11 -Wall -Werror "$here/client/client.c" -o client "${flags[@]}"
run 0 ./client
# shellcheck disable=SC2162 # as above
read -a static <<<"$(pkg-config --static --cflags --libs clferry)"
run 0 cc "$here/client/client.c" -o static_client "${static[@]/#-lclferry/-l:libclferry.a}"
run 0 ./static_client

run 0 cc -g examples/mistakes/map_once.c -o map_once "${flags[@]}"
run 66 clferry check --write-suppressions "$here/client/known.supp" ./map_once
says err 'map_once.c:'
run 0 clferry boost --summary --path staged ./client
says err ' staged'
run 0 clferry boost --summary --path staged ./map_once
says err 'read           small          4          0.0  staged'
run 0 clferry boost ./client
run 0 clferry trace --output /dev/null ./client
says err 'Costliest call sites'

run 0 cmake -S "$here/client" -B build -DCMAKE_PREFIX_PATH="$prefix" -DMISTAKE="$PWD/map_once" \
    -DCLFERRY_SARIF_DIRECTORY=sarif
run 0 cmake --build build
run 0 build/shared_client
run 0 build/static_client

# The test of arguments fails too, since it makes no OpenCL call.
run 8 env -C build ctest --verbose -L clferry
says out '</><a b;c><><NAME><COMMAND>'
outcomes=$(sed -nE 's/.* Test +#[0-9]+: ([^ ]+) [.* ]*([A-Za-z]+).*/\1:\2/p' "$scratch/out" | xargs)
[ "$outcomes" = 'correct:Passed wrong/100%:Failed silenced:Passed arguments:Failed' ] ||
    fail "the checked tests gave: $outcomes"

# The recipe's own step, from the installed manual.
step=$(sed -n '/^ *jq /,/> clferry.sarif$/p' "$prefix/share/doc/clferry/docs/ci.md")
run 0 bash -ec "$step"
# shellcheck disable=SC2016 # a variable of jq
run 0 jq -e '(.runs | length) == 1 and (.runs[0] | .tool.driver.rules as $rules | .results |
    all(.ruleId == $rules[.ruleIndex].id) and any(.level == "error" and
        .locations[0].physicalLocation.artifactLocation.uri == "examples/mistakes/map_once.c"))' \
    clferry.sarif
