#!/usr/bin/env bash
# usage: file_histogram.sh PROGRAM
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/support/script.sh"
program=$1

printf 'abracadabra' >"$scratch/a word"
run 0 "$program" "$scratch/a word"
says out '11 bytes counted'
says out '0x61            5 '
says out "counts agree"

run 0 "$program" /dev/null
says out '0 bytes counted'

# More than one chunk, through a pipe, on the staged path.
CLFERRY_PATH=staged run 0 "$program" <(yes | head -c 140000001)
says out '140000001 took the staged path'
says out '0x79     70000001 '
says out "counts agree"

run 1 "$program" "$scratch/missing"
says err 'missing: No such file'
run 1 "$program" "$scratch"
says err 'Is a directory'
run 2 "$program"
