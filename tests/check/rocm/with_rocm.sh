#!/usr/bin/env bash
# usage: with_rocm.sh STAND_IN COMMAND...
# Runs the command on PoCL behind the stand-in for ROCm, and fails if ROCm would have hung.
set -euo pipefail
ROCM_STAND_IN_LOG=$(mktemp)
trap 'rm -f "$ROCM_STAND_IN_LOG"' EXIT
export ROCM_STAND_IN_LOG OCL_ICD_VENDORS=pocl.icd OPENCL_LAYERS=$1 CASE_PLATFORM=AMD
shift

# Where the stand-in cannot work, it says so to the first program that loads it.
status=0
"$(dirname "$OPENCL_LAYERS")/rocm_protect" unused none || exit
"$@" || status=$?
if [ -s "$ROCM_STAND_IN_LOG" ]; then
    sed 's/^/FAILED  /' "$ROCM_STAND_IN_LOG"
    exit 1
fi
exit "$status"
