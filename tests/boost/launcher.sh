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
run 2 env CLFERRY_BOOST_KEEP_PINNED=maybe "$clferry" boost true
says err CLFERRY_BOOST_KEEP_PINNED
run 0 "$clferry" boost --summary true
says err 'no OpenCL call was seen'

# The summary adds up a program's children, each with four reads and four writes of 4 MiB.
# shellcheck disable=SC2016 # for the inner shell
run 0 "$clferry" boost --summary --path staged sh -c '"$@" && "$@"' sh "$program" pocl pocl 'events_*'
says err 'write          large          8         32.0  staged'
says err 'read           large          8         32.0  staged'
says err 'COPY_HOST_PTR  large          2          8.0  created empty and written'
says err '72.0 of 72.0 MiB were boosted'

run 0 "$clferry" boost --help
for flag in $(grep -oE '^  --[a-z-]+' "$scratch/out" | xargs); do
    grep -qF -- "\`$flag" "$3/docs/boost.md" || fail "docs/boost.md lacks $flag"
done
