#!/usr/bin/env bash
# Compiles the manual's blocks of C, or of OpenCL C. The names that a page takes for granted are
# declared in names/common.h and names/PAGE.h, or for OpenCL C in names/PAGE.cl.
# usage: snippets.sh c|opencl
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"
language=$1
cd "$here/../.." || exit

if [ "$language" = c ]; then
    compiler=(cc -std=gnu11 -include "$here/names/common.h")
    suffix=h
else
    need clang
    compiler=(clang -x cl -cl-std=CL2.0 -include clferry/offset.h)
    suffix=cl
fi

# compile STATUS PAGE
compile() {
    local name names=() blocks
    name=$(basename "$2" .md)
    awk -v language="$language" -v prefix="$scratch/$name.at-" -f "$here/snippets.awk" "$2"
    mapfile -t blocks < <(compgen -G "$scratch/$name.at-*")
    [ ${#blocks[@]} -gt 0 ] || return 0
    [ ! -e "$here/names/$name.$suffix" ] || names=(-include "$here/names/$name.$suffix")
    run "$1" "${compiler[@]}" "${names[@]}" -Iinclude -fsyntax-only -Wall -Wextra -Werror \
        -Wno-unused -Wno-unused-parameter -Wno-unused-result -Wno-missing-field-initializers \
        "${blocks[@]}"
    compiled=$((compiled + ${#blocks[@]}))
}

compiled=0
for page in README.md docs/*.md; do
    # The rules' examples are abridged on purpose.
    [ "$page" = docs/rules.md ] || compile 0 "$page"
done
[ "$compiled" -gt 0 ] || fail 'no snippet was found'
echo "$compiled snippets compile."

printf '%s\n' 'Text.' '```'"$language" 'int fine = 0;' 'fine = undeclared;' '```' >"$scratch/bad.md"
compile 1 "$scratch/bad.md"
says err 'bad.md:4:'
