# shellcheck shell=bash disable=SC2034,SC2154 # the variables are shared with run.sh
# The real programs: what each needs, how it is run, and when it has passed.
#
# describe NAME sets
#   packages  the Debian packages that hold it
#   needs     a command that succeeds if it is installed
#   prepare   a command that runs once, unwrapped, in the environment of the runs
#   command   the run itself
#   results   a filter that keeps the part of its output that must be the same in every run
#   passes    an extended regular expression that matches a line of the results of a good run, which
#             also exits with 0
#   commands  the fewest commands that it enqueues on any driver
# and may add to environment.

programs=(clpeak-latency clpeak-transfers clblast clblast-routines piglit-flags piglit hashcat
    ffmpeg ffmpeg-filters opencv opencv-filters pyopencl-demo pyopencl-tests starpu darktable
    boost-compute viennacl)
# Small packages, and a few seconds each with cold caches.
quick_programs=(clpeak-latency clblast pyopencl-demo)

lib=/usr/lib/$(uname -m)-linux-gnu
clients=$(realpath "$(dirname "${BASH_SOURCE[0]}")")/clients
python=/usr/bin/python3 # the one that Debian's modules are for
pyopencl_examples=/usr/share/doc/python-pyopencl-doc/examples

require_program() {
    [[ " ${programs[*]} " != *" $1 "* ]] || return 0
    echo "\"$1\" is none of the real programs: ${programs[*]}" >&2
    exit 2
}

describe() {
    prepare=(true)
    "describe_${1//-/_}"
}

# clpeak checks no data, so its results are the names of the figures that it reached.
clpeak_with() {
    packages=(clpeak) needs=(type clpeak)
    command=(clpeak "$1")
    results=(sed -nE 's/^ *(.*[^ ]) +: [0-9.]+( us)?$/\1/p')
    passes=$2 commands=$3
}

describe_clpeak_latency() { clpeak_with --kernel-latency '^Kernel launch latency' 20000; }
describe_clpeak_transfers() { clpeak_with --transfer-bandwidth '^memcpy to mapped ptr' 200; }

describe_clblast() {
    packages=(clblast-tests) needs=(type clblast_test_xaxpy)
    command=(clblast_test_xaxpy -q)
    results=(grep -oE '[0-9]+ test\(s\) (passed|skipped|failed)')
    passes='^[1-9][0-9]* test\(s\) passed' commands=2000
}

describe_clblast_routines() {
    describe_clblast
    # shellcheck disable=SC2016 # for the inner shell
    command=(sh -c 'for routine; do "clblast_test_x$routine" -q || exit; done' sh
        dot amax gemv ger omatcopy im2col)
}

describe_piglit_flags() {
    packages=(piglit) needs=(test -x "$lib/piglit/bin/cl-custom-buffer-flags")
    command=("$lib/piglit/bin/cl-custom-buffer-flags")
    results=(grep '^PIGLIT:')
    passes='"result": "pass"' commands=70
}

# Some of these fail or crash on each driver, and must do the same under the wrapper.
describe_piglit() {
    describe_piglit_flags
    # shellcheck disable=SC2016 # for the inner shell
    command=(sh -c 'for test; do "$test"; echo "PIGLIT: ${test##*/} exited with $?"; done' sh
        "$lib"/piglit/bin/cl-{api,custom}-*)
    commands=800
}

# Its built-in benchmark, which begins with a self-test of the kernel and stops if that fails.
describe_hashcat() {
    packages=(hashcat) needs=(type hashcat)
    command=(hashcat -b -m 0 -D 1 -w 1 --hwmon-disable --logfile-disable)
    results=(grep -oE '^Speed\.#1|self-test failed')
    passes='^Speed' commands=100
}

describe_ffmpeg() {
    packages=(ffmpeg) needs=(type ffmpeg)
    local source=(-nostdin -v error -f lavfi -i testsrc2=s=320x240:r=25:d=1)
    command=(ffmpeg -init_hw_device opencl=o:0.0 -filter_hw_device o "${source[@]}"
        -vf 'format=yuv420p,hwupload,transpose_opencl,hwdownload,format=yuv420p' -f md5 -)
    prepare=(ask_ffmpeg_without_opencl "${source[@]}" -vf 'format=yuv420p,transpose' -f md5 -)
    results=(grep '^MD5=')
    commands=200
}

ask_ffmpeg_without_opencl() {
    passes=^$(ffmpeg "$@")\$
}

# One graph with a branch for each filter. Their results differ from the CPU filters' in rounding.
describe_ffmpeg_filters() {
    packages=(ffmpeg) needs=(type ffmpeg)
    local filter graph='' outputs=() n=0 input=testsrc2=s=162x122:r=3:d=1,format=rgba,hwupload
    for filter in avgblur_opencl=3 boxblur_opencl convolution_opencl sobel_opencl prewitt_opencl \
        roberts_opencl erosion_opencl dilation_opencl unsharp_opencl colorkey_opencl \
        pad_opencl=200:150:7:9 xfade_opencl=wipeleft:0.5:0.2; do
        graph+="${input}[a$n];"
        [[ $filter != xfade* ]] || graph+="smptebars=${input#*=}[b$n];"
        graph+="[a$n]"
        [[ $filter != xfade* ]] || graph+="[b$n]"
        graph+="$filter,hwdownload,format=rgba[out$n];"
        outputs+=(-map "[out$((n++))]" -f md5 -)
    done
    command=(ffmpeg -nostdin -v error -init_hw_device opencl=o:0.0 -filter_hw_device o
        -filter_complex "${graph%;}" "${outputs[@]}")
    results=(grep '^MD5=')
    passes='^MD5=' commands=100
}

describe_opencv() {
    packages=(python3-opencv) needs=("$python" -c 'import cv2')
    # Intel's driver cannot load beside the older TBB that OpenCV would bring.
    [ -z "${intel-}" ] || environment+=("LD_PRELOAD=$intel/lib/libstdc++.so.6:$intel/lib/libtbb.so.12")
    environment+=(OPENCV_OPENCL_DEVICE=:CPU:)
    command=("$python" -c '
import cv2, hashlib, numpy
assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL()
def shrink(image):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return cv2.resize(cv2.GaussianBlur(grey, (5, 5), 0), (320, 240))
noise = numpy.random.default_rng(1).integers(0, 256, (480, 640, 3), numpy.uint8)
small = shrink(cv2.UMat(noise)).get()
print("off by", cv2.absdiff(small, shrink(noise)).max(), hashlib.md5(small).hexdigest())')
    results=(grep '^off by')
    passes='^off by [0-3] ' commands=4
}

describe_opencv_filters() {
    describe_opencv
    command=("$python" "$clients/opencv_filters.py")
    results=(grep '^result of')
    passes='^result of extremes' commands=30
}

# client_of PACKAGE HEADER NAME: these libraries are headers, so a program of ours calls them.
client_of() {
    packages=("$1" g++) needs=(test -f "/usr/include/$2")
    prepare=(g++ -g1 -w -DCL_TARGET_OPENCL_VERSION=120 "$clients/$3.cpp" -lOpenCL -o "$scratch/$3")
    command=("$scratch/$3")
    results=(grep -E ': (right|wrong)')
    passes=': right' commands=30
}

describe_boost_compute() { client_of libboost-dev boost/compute.hpp boost_compute; }
describe_viennacl() { client_of libviennacl-dev viennacl/vector.hpp viennacl; }

describe_pyopencl_demo() {
    packages=(python3-pyopencl python-pyopencl-doc)
    needs=("$python" -c "import pyopencl; open('$pyopencl_examples/demo.py')")
    environment+=(PYOPENCL_CTX=0)
    command=("$python" "$pyopencl_examples/demo.py")
    results=(grep -xE '[0-9.e+-]+')
    passes='^0\.0$' commands=2
}

describe_pyopencl_tests() {
    packages=(python3-pyopencl python-pyopencl-doc python3-pytest)
    needs=("$python" -c "import pyopencl, pytest; open('$pyopencl_examples/test_wrapper.py')")
    command=("$python" -m pytest -v -p no:cacheprovider
        "$pyopencl_examples"/test_{wrapper,enqueue_copy}.py)
    # A test's parameters hold addresses.
    results=(sed -nE 's/.*::(test_[a-zA-Z0-9_]+).* (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS).*/\1 \2/p')
    passes='^test_.* PASSED' commands=400
}

describe_starpu() {
    packages=(starpu-examples) needs=(test -x "$lib/starpu/examples/vector_scal")
    # Without these it passes on its own CPU workers, with no kernel.
    environment+=(STARPU_OPENCL_ON_CPUS=1 STARPU_NCPU=0 STARPU_NOPENCL=1)
    command=("$lib/starpu/examples/vector_scal")
    results=(grep -E 'Computation is|(BEFORE|AFTER)')
    passes='Computation is correct' commands=3
}

# It exits with 0 when it falls back to the CPU, so the log must show that it did not.
describe_darktable() {
    packages=(darktable) needs=(type darktable-cli)
    prepare=(prepare_darktable)
    results=(darktable_results)
    passes="' on GPU" commands=20
}

prepare_darktable() {
    local device
    device=cldevice_v4_$(darktable-cltest 2>&1 | sed -n 's/^ *CANONICAL NAME: *//p')
    LC_ALL=C awk 'BEGIN {
        printf "P6\n320 240\n255\n"
        for (i = 0; i < 320 * 240 * 3; i++) printf "%c", 1 + i * 7 % 251
    }' >"$scratch/in.ppm"
    # darktable turns CPU devices off; the eighth field turns this one on again. Without
    # a checksum of the devices, it does not turn OpenCL off when one timing of it was slow.
    command=(darktable-cli "$scratch/in.ppm" out.ppm --core -d opencl -d perf
        --conf opencl_checksum=OFF
        --conf "$device=0 1000 0 16 16 128 0 0 0.000000 0.000"
        --conf "${device}_building=-I/usr/share/darktable/kernels")
}

darktable_results() {
    grep -oE 'processed .* on [CG]PU'
    md5sum out.ppm
}
