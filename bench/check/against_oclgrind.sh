#!/usr/bin/env bash
# usage: against_oclgrind.sh BUILD
# Runs the cases with a mistake inside a kernel under the checker on PoCL, and under Oclgrind with its
# checks of races and unset values. Prints a table of whether each objects to the wrong and to the
# fixed variant, and of the wrong one's whole time on its second run.
set -euo pipefail
build=${1:?the build directory}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

under_clferry() {
    OCL_ICD_VENDORS=pocl.icd "$build/clferry" check "$@" >"$scratch/out" 2>&1 || true
    grep -qE '^(error|warning)\[' "$scratch/out"
}

under_oclgrind() {
    OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so CASE_PLATFORM=Oclgrind \
        OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 "$@" >"$scratch/out" 2>&1 || true
    grep -qE $'^\tKernel: ' "$scratch/out"
}

# cells TOOL PROGRAM
cells() {
    local verdict=missed start
    ! "under_$1" "$2" bug || verdict=found
    ! "under_$1" "$2" fixed || verdict+=', and objects to the fix'
    start=${EPOCHREALTIME//[.,]/}
    "under_$1" "$2" bug || true
    echo "$verdict | $(((${EPOCHREALTIME//[.,]/} - start) / 1000))"
}

echo '| Case | clferry | ms | Oclgrind | ms |'
echo '|---|---|---|---|---|'
for program in "$build"/tests/check/cases/{kernel,uninit}_*; do
    echo "| \`${program##*/}\` | $(cells clferry "$program") | $(cells oclgrind "$program") |"
done
