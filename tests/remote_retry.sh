#!/usr/bin/env bash
# with_remote.sh tries again only after a crash inside the driver, and never after a wrong result.
# usage: remote_retry.sh PREFIX CRASHER
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/support/script.sh"
with_remote=("$(dirname "$0")/with_remote.sh" "$1")

# attempts COUNT COMMAND...
attempts() {
    local status=0
    "${with_remote[@]}" "${@:2}" >"$scratch/out" 2>&1 || status=$?
    [ "$status" != 77 ] || { cat "$scratch/out" && exit 77; }
    [ "$status" != 0 ] || fail "a failure was lost: ${*:2}"
    [ "$(grep -c '^attempt$' "$scratch/out")" = "$1" ] || fail "not $1 attempts: ${*:2}"
}

attempts 2 "$2" driver
attempts 1 "$2" own
attempts 1 "$2" driver '[  FAILED  ] an_earlier_test'
attempts 1 sh -c 'echo attempt; exit 1'
