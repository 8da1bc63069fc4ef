#!/usr/bin/env bash
# usage: with_intel.sh PREFIX COMMAND...
# Runs the command on Intel's CPU driver, which needs a newer C++ runtime than Debian's.
prefix=$1
shift
if [ ! -d "$prefix/etc/OpenCL/vendors" ]; then
    echo "skipped: needs Intel's CPU driver in $prefix (make drivers)"
    exit 77
fi
export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors LD_PRELOAD=$prefix/lib/libstdc++.so.6
CASE_PLATFORM=Intel exec "$@"
