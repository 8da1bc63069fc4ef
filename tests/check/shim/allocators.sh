#!/usr/bin/env bash
# allocators.sh SHIM jemalloc-preloaded TEST_BLOCKS | jemalloc-linked | asan COMPILER
here=$(dirname "$0")
# shellcheck source=tests/support/script.sh
. "$here/../../support/script.sh"
shim=$1
flags=(-g -D_GNU_SOURCE -fno-builtin -I "$here/../../../src" -pthread -o "$scratch/program")

skip() {
    echo "skipped: $*"
    exit 77
}

need_jemalloc() {
    [ -z "$(LD_PRELOAD=libjemalloc.so.2 env true 2>&1)" ] || skip 'libjemalloc2 is not installed'
}

case $2 in
jemalloc-preloaded)
    need_jemalloc
    LD_PRELOAD=$shim:libjemalloc.so.2 "$3"
    ;;
jemalloc-linked)
    need_jemalloc
    run 0 cc "${flags[@]}" "$here/test_blocks.c" "$here/recorder.c" \
        -Wl,--no-as-needed -l:libjemalloc.so.2 -lcmocka -ldl
    LD_PRELOAD=$shim "$scratch/program"
    ;;
asan)
    echo 'int main(void) { return 0; }' >"$scratch/empty.c"
    if ! "$3" -fsanitize=address "${flags[@]}" "$scratch/empty.c" || ! "$scratch/program"; then
        skip "$3 has no working AddressSanitizer"
    fi
    run 0 "$3" -fsanitize=address "${flags[@]}" "$here/sanitized.c" -ldl
    preloaded=(env -u ASAN_OPTIONS -u LSAN_OPTIONS "LD_PRELOAD=$shim" "$scratch/program")
    run 0 "${preloaded[@]}"
    for case in overflow:heap-buffer-overflow freed:heap-use-after-free 'wild:SEGV on unknown' \
        'leak:10 byte(s) leaked'; do
        run 1 "${preloaded[@]}" "${case%%:*}"
        says err "${case#*:}"
    done
    ;;
*)
    echo "unknown test: $2" >&2
    exit 2
    ;;
esac
