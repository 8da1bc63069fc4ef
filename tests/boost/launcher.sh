#!/usr/bin/env bash
# usage: launcher.sh CLFERRY TEST_PROGRAM SOURCE_DIRECTORY
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../support/script.sh"
clferry=$1 program=$2

run 7 "$clferry" boost sh -c 'echo out; exit 7'
says out out
[ ! -s "$scratch/err" ] || fail "it spoke without being asked"
run 143 "$clferry" boost -- sh -c 'kill $$'
run 127 "$clferry" boost "$scratch/missing"
says err 'cannot run'
run 2 "$clferry" boost
says err 'no program to boost'
run 2 "$clferry" boost --path quick true
says err CLFERRY_PATH
run 2 "$clferry" boost --path in-place true
says err 'not in-place'
run 2 env CLFERRY_THREADS=many "$clferry" boost true
says err CLFERRY_THREADS
run 0 "$clferry" boost --summary true
says err 'no OpenCL call was seen'

# The summary adds up a program's children, each with eight transfers of 3 MiB.
# shellcheck disable=SC2016 # for the inner shell
run 0 "$clferry" boost --summary --path staged sh -c '"$@" && "$@"' sh "$program" pocl pocl 'events_*'
says err '16 large transfers'
says err '48.0 MiB  staged'

run 0 "$clferry" boost --help
for flag in $(grep -oE '^  --[a-z-]+' "$scratch/out" | xargs); do
    grep -qF -- "\`$flag" "$3/docs/boost.md" || fail "docs/boost.md lacks $flag"
done
