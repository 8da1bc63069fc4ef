#!/usr/bin/env bash
# Code that runs inside a checked program calls nothing that uses the program's allocator.
# usage: allocator.sh LIBRARY...
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../../support/script.sh"
need nm

allocating='(m|c|re|v|pv|aligned_)alloc|reallocarray|(posix_)?memalign|free|strn?dup|v?asprintf'
allocating+='|realpath|glob|qsort|(fd)?opendir|scandir|nftw|get(line|delim)|setenv|putenv|strerror'
allocating+='|f(d|re|mem)?open|open_memstream|v?[fd]?printf|f?puts|fwrite|perror|regcomp|tsearch'
for library in "$@"; do
    run 0 nm --undefined-only "$library"
    says out ' U '
    ! grep -E " U (__)?($allocating)(64)?(_chk)?(@|$)" "$scratch/out" >"$scratch/err" ||
        fail "$library may allocate"
done
