#!/usr/bin/env bash
# Compares the library's ABI and the headers' constants with those stored here. Additions pass.
# usage: baseline.sh BUILD_DIRECTORY [--renew]
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"
need abidw abidiff
export LC_ALL=C
include=${here%/tests/abi}/include
library=$1/libclferry.so
baseline=$here/libclferry-$(uname -m).abi

run 0 readelf --wide --sections --string-dump=.comment "$library"
if ! grep -q debug_info "$scratch/out" || grep -q clang "$scratch/out"; then
    echo 'skipped: the baseline is for a build by GCC with debug information'
    exit 77
fi

# By whole paths: given a directory, abidw takes private headers of the same names for public.
public=()
for header in "$include"/clferry/*.h; do
    public+=(--header-file "$header")
done
run 0 abidw "${public[@]}" --drop-private-types --exported-interfaces-only --drop-undefined-syms \
    --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --no-elf-needed \
    --type-id-style hash --out-file "$scratch/now.abi" "$library"
if [ -e "$baseline" ] && [ "${2:-}" != --renew ] &&
    [ "$(head -1 "$baseline")" != "$(head -1 "$scratch/now.abi")" ]; then
    echo "skipped: this abidw writes another format than the baseline's"
    exit 77
fi
run 0 grep "<class-decl name='ferry_link_params' .*size-in-bits" "$scratch/now.abi"
cc -dM -E -I"$include" "$include/clferry.h" |
    grep -E '^#define FERRY_[A-Z_]+ [0-9A-Z]' | grep -v FERRY_VERSION_ | sort >"$scratch/constants"

if [ "${2:-}" = --renew ]; then
    cp "$scratch/now.abi" "$baseline"
    cp "$scratch/constants" "$here/constants.txt"
elif [ ! -e "$baseline" ]; then
    echo "skipped: there is no baseline for $(uname -m)"
    exit 77
fi
run 1 grep "path='[^']*/" "$baseline"

is_compatible() {
    awk -f "$here/without_growth.awk" "$1" "$2" >"$scratch/trimmed.abi"
    abidiff --no-default-suppression --no-added-syms "$1" "$scratch/trimmed.abi" || return 1
}

run 0 is_compatible "$baseline" "$scratch/now.abi"
lost=$(comm -23 "$here/constants.txt" "$scratch/constants")
[ -z "$lost" ] || fail "constants were changed or removed: $lost"

# edited STATUS SED_SCRIPT: the comparison itself, on a library that was changed so.
edited() {
    sed -E "$2" "$baseline" >"$scratch/edited.abi"
    run 1 cmp -s "$baseline" "$scratch/edited.abi"
    run "$1" is_compatible "$baseline" "$scratch/edited.abi"
}

# grown STRUCT: a script that adds a field, 4096 bytes in.
grown() {
    local type
    type=$(sed -n "s/.*<typedef-decl name='size_t' .* id=\('[^']*'\).*/\1/p" "$baseline" | sed 1q)
    echo "/<class-decl name='$1' size/,/<\/class-decl>/ {
        s/size-in-bits='[0-9]+'/size-in-bits='32832'/
        /<\/class-decl>/i <data-member access='public' layout-offset-in-bits='32768'>\\
        <var-decl name='more' type-id=$type visibility='default'/></data-member>
    }"
}

edited 0 "$(grown ferry_link_params)"
edited 1 "$(grown ferry_hold)"
edited 1 "$(grown ferry_link_params)
    s/'pool_budget_bytes'/'swap'/; s/'pinned_budget_bytes'/'pool_budget_bytes'/
    s/'swap'/'pinned_budget_bytes'/"
edited 1 "s/(name='FERRY_PATH_MAP' value=)'2'/\1'9'/"
edited 1 "/<function-decl name='ferry_write'/,/<\/function-decl>/ { /name='link'/d }"
edited 1 "/<elf-symbol name='ferry_copy'/d; /<function-decl name='ferry_copy'/,/<\/function-decl>/d"
# The other way round, that is a function added.
run 0 is_compatible "$scratch/edited.abi" "$baseline"
