#!/usr/bin/env bash
# An error fails the test that caused it, and no other.
# usage: plugin.sh CLFERRY PYTEST_COMMAND...
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../support/script.sh"

run 66 "$1" check -- "${@:2}" -p no:cacheprovider -rA "$(dirname "$0")/under_the_checker.py"
outcomes=$(sed -nE 's/^(PASSED|FAILED|ERROR) .*under_the_checker.py::test_([^ ]*).*/\2=\1/p' \
    "$scratch/out" | LC_ALL=C sort | xargs)
[ "$outcomes" = 'fill[first]=PASSED fill[last]=PASSED fill[repeated]=FAILED fill[second]=FAILED'\
' teardown=ERROR teardown=PASSED that_fails_anyway=FAILED without_opencl=PASSED' ] ||
    fail "the outcomes are $outcomes"
[ "$(grep -c '^error\[kernel-out-of-bounds\]: kernel fill writes' "$scratch/out")" = 4 ] ||
    fail 'a test does not show its finding'
says out "assert not 'by itself'"
says out 'under_the_checker.py:11'
