#!/usr/bin/env bash
# usage: coverage.sh CLFERRY PROGRAM...
# Every rule that `clferry explain` lists has a scenario that expects it before any other.
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../../support/script.sh"
clferry=$1
shift

run 0 "$clferry" explain
sed -nE 's/^([a-z]+(-[a-z]+)+)( .*)?$/\1/p' "$scratch/out" | sort -u >"$scratch/rules"
for program; do
    "$program" --list | sed "/ legal/d" | cut -d " " -f 4 | cut -d '|' -f 1
done | sort -u >"$scratch/covered"
diff "$scratch/rules" "$scratch/covered" >"$scratch/out" ||
    fail "rules with no scenario (<), or scenarios of no rule (>):"
