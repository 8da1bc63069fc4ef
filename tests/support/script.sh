# shellcheck shell=bash
# What the shell tests share: a scratch directory, and checks that say what went wrong.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/out" "$scratch/err"

fail() {
    echo "FAILED: $*" >&2
    cat "$scratch/out" "$scratch/err" >&2
    exit 1
}

# run STATUS COMMAND...: leaves the output in $scratch/out and $scratch/err.
run() {
    local wanted=$1 status=0
    shift
    "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    [ "$status" = "$wanted" ] || fail "$* exited with $status, not $wanted"
}

# says out|err TEXT
says() {
    grep -qF -- "$2" "$scratch/$1" || fail "std$1 lacks: $2"
}

# need PROGRAM...: skips the test if one is missing.
need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || {
            echo "skipped: $program is not installed"
            exit 77
        }
    done
}

# commands_of CLFERRY, and flags_of CLFERRY COMMAND: as the help lists them.
commands_of() {
    "$1" --help | sed -n '/^commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

flags_of() {
    "$1" "$2" --help | sed -nE 's/^ {2,6}(-., )?(--[a-z-]+).*/\2/p'
}
