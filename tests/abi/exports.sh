#!/usr/bin/env bash
# Each library exports and links only what it must.
# usage: exports.sh BUILD_DIRECTORY
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../support/script.sh"
source_directory=$(cd "$(dirname "$0")/../.." && pwd)
export LC_ALL=C
cd "$1" || exit

exports() {
    readelf --wide --dyn-syms "$1" | awk '$5 != "LOCAL" && $6 != "HIDDEN" && $7 ~ /^[0-9]+$/ {
        sub(/@.*/, "", $8); print $8 }' | sort -u
}

# links_only LIBRARY [PATTERN]: beside the parts of glibc and GCC's unwinder.
links_only() {
    run 0 readelf --dynamic "$1"
    says out '[libc.so'
    local others
    others=$(grep NEEDED "$scratch/out" |
        grep -vE "\[(lib(c|dl|m|pthread|rt|gcc_s${2:+|$2})\.so|ld-)" || true)
    : >"$scratch/out"
    [ -z "$others" ] || fail "$1 links: $others"
}

# exports_only LIBRARY NAMES
exports_only() {
    local others
    others=$(comm -23 <(exports "$1") <(tr -s ' ' '\n' <<<"$2" | sort -u))
    [ -z "$others" ] || fail "$1 exports: $others"
}

declared=$(cc -E -P -I"$source_directory/include" "$source_directory/include/clferry.h" |
    tr '\n;' ' \n' | grep 'visibility("default")' | grep -oE 'ferry_[a-z_]+\(' | tr -d '(' | sort)
if [ -z "$declared" ] || [ "$declared" != "$(exports libclferry.so)" ]; then
    fail "headers and exports differ: $(diff <(echo "$declared") <(exports libclferry.so))"
fi
links_only libclferry.so OpenCL

# The static library keeps out of its users' names.
stray=$(nm -g --defined-only libclferry.a | awk 'NF == 3 && $3 !~ /^(ferry|fy)_/')
[ -z "$stray" ] || fail "symbols without a prefix: $stray"

for library in libclferry-*.so; do
    links_only "$library"
    case $library in
    *-attach.so)
        exports_only "$library" "dlsym execv execve execvp execvpe fexecve popen posix_spawn
            posix_spawnp system $(grep -oE '\bcl[A-Z]\w+' "$source_directory/src/layer/calls.def")"
        ;;
    *-frees.so)
        exports_only "$library" 'free realloc munmap mremap clferry_listen_to_frees'
        ;;
    *-shim.so)
        # What glibc has, what C23 and jemalloc add to the allocator, and two hooks.
        exports_only "$library" "$(exports "$(cc -print-file-name=libc.so.6)")
            free_sized free_aligned_sized dallocx rallocx sallocx sdallocx xallocx
            __asan_default_options clferry_loader_starting clferry_shim"
        ;;
    *)
        exports_only "$library" 'clDeinitLayer clGetLayerInfo clInitLayer clInitLayerWithProperties
            clferry_take_news'
        run 0 exports "$library"
        says out clInitLayer
        ;;
    esac
done
