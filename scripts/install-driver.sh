#!/usr/bin/env bash
# Installs an OpenCL driver from conda-forge (about 550 MB). The tests that need it are skipped
# without it, so failing to install is not an error.
# usage: install-driver.sh PREFIX PACKAGE...
set -euo pipefail
prefix=$(realpath -m "$1")
shift

[ ! -d "$prefix/etc/OpenCL/vendors" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "$1 needs micromamba to install. Its tests will be skipped."
    exit 0
fi
echo "Installing $1 from conda-forge into $prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
    echo "$1 could not be installed. Its tests will be skipped."
