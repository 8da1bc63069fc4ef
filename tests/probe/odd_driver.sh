#!/usr/bin/env bash
# Answers follow what a driver does, whatever its name, and its crashes and hangs are results.
# usage: odd_driver.sh CLFERRY LAYER
# shellcheck source=tests/probe/common.sh
. "$(dirname "$0")/common.sh"

# Second in its list, which the loader cuts short in place: children must still get all of it.
export OPENCL_LAYERS=$scratch/absent.so:$2
need_device pocl
grep -q 'odd driver loaded' "$scratch/err" || skip 'a loader with layers'

# odd ODDITY OPTIONS...
odd() {
    ODDITY=$1 probe --device pocl "${@:2}"
}

# eventually COMMAND...
eventually() {
    for _ in $(seq 600); do
        ! "$@" || return 0
        sleep 0.05
    done
    fail "it never came about that: $*"
}

# hanging_ones_are_gone COUNT. An orphan stays a zombie where nothing reaps it.
hanging_ones_are_gone() {
    local pids pid
    mapfile -t pids < <(sed -n 's/^hanging //p' "$scratch/err")
    [ "${#pids[@]}" = "$1" ] || fail "${#pids[@]} processes hung, not $1"
    for pid in "${pids[@]}"; do
        ! grep -qsE '^State:\s+[^Z[:space:]]' "/proc/$pid/status" || return 1
    done
}

# The first and the last map a buffer. The second was to share the first one's child.
three=(-e host-ptr-map -e loop-write -e live-map)
odd crash "${three[@]}"
row host-ptr-map '.status == "crashed" and .answer == null and (.detail | test("signal 6"))'
answers correct loop-write
row live-map '.status == "crashed"'

odd refuse "${three[@]}"
row host-ptr-map '.status == "refused" and (.detail | test("CL_MAP_FAILURE"))'
answers correct loop-write

odd exit -e live-map
row live-map '.status == "crashed" and (.detail | test("status 3"))'

odd crash-at-close -e live-map
row live-map '.answer == "seen" and (.detail | test("crashed on its way out"))'

ODDITY=crash-at-open run 1 "$clferry" probe --json --device pocl "${three[@]}"
satisfies 'all(.status == "failed") and (.[0].detail | test("opened")) and (.[2].detail | test("Not tried"))'

# The kernels of loop-map are cached by now, so it reaches its map well within the limit.
odd hang-with-helper -e loop-map --time-limit 4
row loop-map '.status == "timed-out"'
eventually hanging_ones_are_gone 2

: >"$scratch/err"
ODDITY=hang "$clferry" probe --device pocl -e loop-map >"$scratch/out" 2>"$scratch/err" &
eventually grep -q '^hanging' "$scratch/err"
kill -KILL $!
wait $! 2>/dev/null || true
eventually hanging_ones_are_gone 1

odd drop-kernels -e loop-write -e host-ptr-zero-copy -e live-map -e running-fine -e link-undeclared
answers wrong loop-write link-undeclared
satisfies 'map(select(.status == "inconclusive")) | length == 3'

odd copy-unaligned -e host-ptr-map -e host-ptr-zero-copy -e host-ptr-write-back
answers wrong host-ptr-map
answers zero-copy-if-aligned host-ptr-zero-copy
row host-ptr-zero-copy '.figures.alignment_bytes == 64 and .cases["store-before-first-use"] == "old"'
row host-ptr-write-back '.cases | .["at-finish"] == "new" and .["unaligned-at-finish"] == "old"'

odd block-reads -e non-blocking-busy
row non-blocking-busy '.cases.read == "blocks"'

# The kernel never gets its reply, and ends by itself.
ASAN_OPTIONS=detect_leaks=0 odd separate-svm -e running-fine
answers not-seen running-fine
