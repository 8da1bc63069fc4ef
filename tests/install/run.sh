#!/usr/bin/env bash
# Installs a build, moves the prefix, and uses it as a client would.
# usage: run.sh BUILD_DIRECTORY
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"

run 0 cmake --install "$1" --prefix "$scratch/first"
mv "$scratch/first" "$scratch/prefix"
prefix=$scratch/prefix
libraries=$(dirname "$(find "$prefix" -name libclferry.a)")
run 0 "$prefix/bin/clferry" --version

export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs clferry)"
run 0 cc -std=c11 -Wall -Werror "$here/client.c" -o "$scratch/client" "${flags[@]}"
LD_LIBRARY_PATH=$libraries:${LD_LIBRARY_PATH:-} run 0 "$scratch/client"

run 0 cmake -S "$here" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$prefix"
run 0 cmake --build "$scratch/build"
run 0 "$scratch/build/shared_client"
run 0 "$scratch/build/static_client"

for header in "$prefix"/include/clferry.h "$prefix"/include/clferry/*.h; do
    run 0 cc -x c -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$prefix/include" "$header"
    run 0 c++ -x c++ -std=c++11 -Wall -Wextra -Werror -fsyntax-only -I"$prefix/include" "$header"
done

# The shared library exports what the headers declare, and nothing else.
declared=$(echo '#include <clferry.h>' | cc -E -P -I"$prefix/include" - | tr '\n;' ' \n' |
    grep 'visibility("default")' | grep -oE 'ferry_[a-z_]+\(' | tr -d '(' | sort)
exported=$(nm -D --defined-only "$libraries/libclferry.so" | awk '$2 != "A" {print $3}' |
    sed 's/@.*//' | sort)
if [ -z "$declared" ] || [ "$declared" != "$exported" ]; then
    fail "headers and exports differ: $(diff <(echo "$declared") <(echo "$exported"))"
fi

# The static library keeps out of its users' names.
stray=$(nm -g --defined-only "$libraries/libclferry.a" | awk 'NF == 3 && $3 !~ /^(ferry|fy)_/')
[ -z "$stray" ] || fail "symbols without a prefix: $stray"
