#!/usr/bin/env bash
# usage: with_new_pocl.sh PREFIX COMMAND...
# Runs the command on the CPU device of a PoCL that has more extensions than Debian's.
prefix=$1
shift
if [ ! -d "$prefix/etc/OpenCL/vendors" ]; then
    echo "skipped: needs PoCL 7 in $prefix (make drivers)"
    exit 77
fi
OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors POCL_DEVICES=cpu exec "$@"
