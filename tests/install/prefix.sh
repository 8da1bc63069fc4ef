#!/usr/bin/env bash
# Installs a build, moves the prefix to a path with a space, and uses it.
# usage: prefix.sh BUILD_DIRECTORY
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"

run 0 cmake --install "$1" --prefix "$scratch/first" --strip
# Debug information names the sources, and CMake leaves it in static libraries.
run 0 find "$scratch/first" -name '*.a' -exec strip --strip-debug {} +
mv "$scratch/first" "$scratch/moved prefix"
use_without_trees "$scratch/moved prefix" "$1"
