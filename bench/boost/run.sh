#!/usr/bin/env bash
# usage: run.sh BUILD [cold|large|small|ways|arrays|clpeak|opencv|ffmpeg|pyopencl]...
# Plain against `clferry boost`. The runs alternate, and each figure is a median.
#   DEVICE    for our own workloads, as in `clferry probe --device`; by default the first GPU
#   PLATFORM  the index of the platform whose first device the other programs use; by default 0
#   PYTHON    one that has the modules; OpenCV takes its device from OPENCV_OPENCL_DEVICE
#   ROUNDS    by default 3
# The runs share a tuning cache that starts empty, except that `cold` is `large` with no cache.
set -euo pipefail
build=${1:?the build directory}
shift
[ $# -gt 0 ] || set -- cold large small ways arrays clpeak opencv ffmpeg pyopencl
rounds=${ROUNDS:-3} platform=${PLATFORM:-0} python=${PYTHON:-/usr/bin/python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CLFERRY_CACHE=$scratch/cache LC_ALL=C

# Each of these runs a command, and prints lines of a time and its name.
own_times() { "$@"; }

# clpeak gives GB/s, so its times are those of one GB.
clpeak_times() {
    process_time "$@"
    awk -F ' +: ' '/enqueue(Write|Read)Buffer/ { sub(/^ +/, "", $1); print 1 / $2, "1 GB,", $1 }' \
        "$scratch/output"
}

process_time() {
    local start=$EPOCHREALTIME
    "$@" >"$scratch/output"
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start, "whole process" }'
}

# The output must be the same in every run.
checked_process_time() {
    process_time "$@"
    [ -e "$scratch/first" ] || cp "$scratch/output" "$scratch/first"
    cmp "$scratch/first" "$scratch/output" >&2
}

# median MODE NAME
median() {
    awk -v name="$2" 'substr($0, index($0, " ") + 1) == name { print $1 }' "$scratch/$1" | sort -g |
        sed -n "$(((rounds + 1) / 2))p"
}

# compare TITLE TIMER COMMAND...
compare() {
    local name
    if ! type "$3" &>/dev/null; then
        echo "$1: skipped, since $3 is not installed"
        return
    fi
    echo "$1"
    rm -f "$scratch"/{plain,boosted,first}
    for _ in $(seq "$rounds"); do
        "${@:2}" >>"$scratch/plain"
        "$2" "$build/clferry" boost --summary -- "${@:3}" >>"$scratch/boosted" 2>"$scratch/summary" ||
            { cat "$scratch/summary" >&2 && exit 1; }
    done
    cut -d ' ' -f 2- "$scratch/plain" | awk '!seen[$0]++' | while read -r name; do
        awk -v name="$name" -v plain="$(median plain "$name")" -v boosted="$(median boosted "$name")" \
            'BEGIN { printf "  %-38s %10.4f ms plain %10.4f ms boosted %6.2fx\n", name,
                     plain * 1e3, boosted * 1e3, plain / boosted }'
    done
    sed 's/^/  /' "$scratch/summary"
}

# compare_python MODULE TITLE COUNT SCRIPT: a first short run leaves its kernels in their cache.
compare_python() {
    if "$python" -c "import importlib.util; exit(not importlib.util.find_spec('$1'))"; then
        "$python" -c "$4" 1 >/dev/null
        compare "$2" checked_process_time "$python" -c "$4" "$3"
    else
        echo "$2: skipped, since $python lacks $1"
    fi
}

workloads=("$build/bench/boost/boost_workloads" "${DEVICE:-}")
for benchmark; do
    case $benchmark in
    cold) CLFERRY_CACHE=off compare 'Large transfers, no cache' own_times "${workloads[@]}" large ;;
    large)
        # The probe is the way to have figures from the first transfer on.
        "$build/clferry" probe ${DEVICE:+--device "$DEVICE"} --only transfers --seconds 1 >/dev/null
        compare 'Large transfers, after clferry probe' own_times "${workloads[@]}" large
        ;;
    small) compare 'Small transfers and launches' own_times "${workloads[@]}" small ;;
    ways) compare 'Other ways, 256 MiB' own_times "${workloads[@]}" ways ;;
    arrays)
        CLFERRY_BOOST_KEEP_PINNED=1 compare 'Writes of 256 MiB, with --keep-pinned' own_times \
            "${workloads[@]}" arrays
        ;;
    clpeak) compare clpeak clpeak_times clpeak -p "$platform" -d 0 --transfer-bandwidth ;;
    opencv)
        compare_python cv2 'OpenCV, 40 frames of 7680 x 4320 blurred' 40 '
import cv2, numpy, sys
assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL()
tile = numpy.random.default_rng(1).integers(1, 256, (270, 7680, 3), numpy.uint8)
frame = numpy.tile(tile, (16, 1, 1))
print([int(cv2.blur(cv2.UMat(frame), (3, 3)).get()[::64, ::64].sum()) for _ in range(int(sys.argv[1]))])'
        ;;
    ffmpeg)
        compare 'ffmpeg, 100 frames of 4096 x 4096 RGBA' checked_process_time ffmpeg -nostdin -v error \
            -init_hw_device "opencl=o:$platform.0" -filter_hw_device o -f lavfi -i testsrc2=s=4096x4096 \
            -vf 'format=rgba,trim=end_frame=1,loop=99:1,hwupload,transpose_opencl,hwdownload,format=rgba,scale=64:64:flags=neighbor' \
            -f md5 -
        ;;
    pyopencl)
        PYOPENCL_CTX=$platform:0 compare_python pyopencl 'PyOpenCL, 50 round trips of 256 MiB' 50 '
import numpy, pyopencl, pyopencl.array, sys
queue = pyopencl.CommandQueue(pyopencl.create_some_context())
host = numpy.arange(1, 1 + 2**26, dtype=numpy.int32)
device = pyopencl.array.empty(queue, host.shape, host.dtype)
for _ in range(int(sys.argv[1])):
    device.set(host)
    device += 1
    device.get(ary=host)
assert host[0] == 1 + int(sys.argv[1])
print(host.sum())'
        ;;
    *)
        echo "run.sh: there is no benchmark \"$benchmark\"" >&2
        exit 2
        ;;
    esac
done
