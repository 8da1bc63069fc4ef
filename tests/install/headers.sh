#!/usr/bin/env bash
# Each public header compiles alone, and twice over, in old and new C and C++.
# usage: headers.sh C_COMPILER C++_COMPILER
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
need "$1" "$2"

cd "$source_directory/include" || exit
for header in clferry.h clferry/*.h; do
    printf '#include <%s>\n' "$header" "$header" >"$scratch/$(basename "$header" .h).c"
    [ "$header" = clferry.h ] || run 0 grep -F "<$header>" clferry.h
done

strict=(-I. -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror)
run 0 "$1" -std=c99 -Wstrict-prototypes "${strict[@]}" "$scratch"/*.c
run 0 "$2" -x c++ -std=c++11 "${strict[@]}" "$scratch"/*.c
run 0 "$1" -std=c2x -DCL_TARGET_OPENCL_VERSION=120 "${strict[@]}" "$scratch/clferry.c"
run 0 "$2" -x c++ -std=c++20 -Wold-style-cast "${strict[@]}" "$scratch/clferry.c"

# In C++ the functions keep their C names.
{
    echo '#include <clferry.h>'
    sed -n 's/^ *\(ferry_.*\);/auto use_\1 = \1;/p' "$source_directory/src/libclferry.map"
} >"$scratch/all.cc"
run 0 "$2" -I. -c "$scratch/all.cc" -o "$scratch/all.o"
run 0 nm --undefined-only "$scratch/all.o"
says out ' ferry_write'
! grep -q ' _Z' "$scratch/out" || fail 'a header lacks extern "C"'
