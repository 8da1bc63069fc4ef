#!/usr/bin/env bash
# Writes the manual pages: the tool's from its table of options, and the library's from its headers.
# usage: generate.sh CLFERRY OUTPUT_DIRECTORY
set -euo pipefail
here=$(dirname "$0")
clferry=$1
output=$2
version=$("$clferry" --version | cut -d ' ' -f 2)

declare -A topics=(
    [base]='memory shared between a host and OpenCL devices'
    [arena]='an allocator whose blocks kernels reach through pointers'
    [buffer]='arrays kept coherent between the host and devices'
    [channel]='messages to a running kernel'
    [launch]='launch a kernel on coherent buffers and arenas'
    [link]='join the library to a command queue'
    [memory]='pinned host memory and pooled device buffers'
    [offset]='references between the blocks of an arena'
    [stream]='pass data through kernels in chunks'
    [transfer]='create, read, write and copy buffers, and transfer images, on the fastest path'
)

# See src/cli/command.h.
rows() {
    "$clferry" --rows "$@"
}

# page GENERATOR NAME SECTION SUMMARY RELATED
page() {
    awk -v name="$2" -v summary="$4" -v related="$5" -v version="$version" \
        -v directory="$output/man$3" -f "$here/roff.awk" -f "$here/$1.awk" >"$output/man$3/$2.$3"
}

rm -rf "$output/man1" "$output/man3"
mkdir -p "$output/man1" "$output/man3"

commands=$(rows | grep '^command')
related="clferry(1) $(cut -f 2 <<<"$commands" | sed 's/.*/clferry-&(1)/' | xargs) libclferry(3)"
rows |
    page command clferry 1 'check, speed up and measure the memory use of OpenCL programs' "$related"
while IFS=$'\t' read -r _ command summary; do
    rows "$command" | page command "clferry-$command" 1 "$summary" "$related"
done <<<"$commands"

others=$(printf 'clferry_%s(3)\n' "${!topics[@]}" | grep -v _base | sort | xargs)
for header in "$here"/../include/clferry/*.h; do
    topic=$(basename "$header" .h)
    name=clferry_$topic
    [ "$topic" != base ] || name=libclferry
    page header "$name" 3 "${topics[$topic]}" "clferry(1) libclferry(3) $others" <"$header"
done
