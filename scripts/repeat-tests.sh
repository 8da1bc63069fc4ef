#!/usr/bin/env bash
# Runs each of the checker's scenarios and cases so many times beside a busy loop. A test stops at
# its first failure. CTest's flags replace that choice of tests.
# usage: repeat-tests.sh BUILD TIMES [CTEST_FLAG...]
set -euo pipefail
cd "${1:?the build directory}"
times=${2:?how many times}
shift 2
[ $# -gt 0 ] || set -- --tests-regex '^check\.(rules|cases|regressions|generated|rocm)'

while :; do :; done &
trap 'kill $!' EXIT
ctest --output-on-failure --no-tests=error --parallel 2 --repeat "until-fail:$times" "$@"
