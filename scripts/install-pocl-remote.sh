#!/usr/bin/env bash
# Installs PoCL with its remote driver from conda-forge (about 550 MB). Without it the tests that
# need a device with memory of its own are skipped, so failing to install is not an error.
# usage: install-pocl-remote.sh PREFIX
set -euo pipefail
prefix=$(realpath -m "$1")

[ ! -x "$prefix/bin/pocld" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "PoCL remote needs micromamba to install. Its tests will be skipped."
    exit 0
fi
echo "Installing PoCL remote from conda-forge into $prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    pocl-remote=7.1 pocl-cpu=7.1 || echo "PoCL remote could not be installed. Its tests will be skipped."
