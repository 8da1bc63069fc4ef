#!/usr/bin/env bash
# usage: run.sh [OPTION...] [PROGRAM...] [-- WRAPPER...]
#
# Runs real programs plainly and under a wrapper, first with empty caches and then again. Each
# wrapped run must give the plain run's results and exit status. PROGRAM is a name from table.sh,
# or "quick" for a few small ones; without one, all run. Exits with 0, 1 if any failed, 2 on bad
# usage, or 77 if all were skipped.
#
# WRAPPER         goes before each command; by default `CLFERRY check --json {report} --`. If it has
#                 the word {report}, the errors and warnings written there must be those of
#                 findings.txt
# --clferry PATH  the tool; by default build/clferry
# --intel PREFIX  use Intel's CPU driver from that prefix, not PoCL
# --keep DIR      leave every run's output and report there
# --benchmark     time the runs instead, and print each wrapper's cost. Without WRAPPER it is that
#                 of the checker, with and without sampling
# --rounds N      how many timings a median is taken of; by default 5
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../../support/script.sh"
# shellcheck source=tests/check/programs/table.sh
. "$here/table.sh"
# shellcheck source=tests/check/programs/benchmark.sh
. "$here/benchmark.sh"

readonly seconds=900 # for one run; building darktable's or hashcat's kernels takes minutes

refuse() {
    echo "run.sh: $*" >&2
    exit 2
}

skip_all() {
    echo "skipped: needs $1"
    exit 77
}

clferry=$here/../../../build/clferry intel='' keep=$scratch mode=test rounds=5
chosen=() wrapper=()
while [ $# -gt 0 ]; do
    [[ $1 != --@(clferry|intel|keep|rounds) || -n ${2-} ]] || refuse "$1 needs a value"
    case $1 in
    --clferry) clferry=$(realpath -m "$2") && shift ;;
    --intel) intel=$(realpath -m "$2") && shift ;;
    --keep) keep=$(realpath -m "$2") && shift ;;
    --rounds) rounds=$2 && shift ;;
    --benchmark) mode=benchmark ;;
    --)
        wrapper=("${@:2}")
        break
        ;;
    quick) chosen+=("${quick_programs[@]}") ;;
    -*) refuse "there is no option $1; see the top of this script" ;;
    *)
        require_program "$1"
        chosen+=("$1")
        ;;
    esac
    shift
done
[[ $rounds =~ ^[1-9][0-9]*$ ]] || refuse "--rounds needs a positive number, not \"$rounds\""
[ ${#chosen[@]} -gt 0 ] || chosen=("${programs[@]}")

other_wrapper=()
if [ ${#wrapper[@]} = 0 ]; then
    wrapper=("$clferry" check --json '{report}' --)
    other_wrapper=("$clferry" check --json '{report}' --no-sampling --)
fi
# The programs run in directories of their own.
launcher=$(type -P "${wrapper[0]}") || refuse "${wrapper[0]} is not a program"
wrapper[0]=$(realpath -s "$launcher")
mkdir -p "$keep"

command -v jq >/dev/null || skip_all jq
if [ -n "$intel" ]; then
    driver=intel
    [ -f "$intel/etc/OpenCL/vendors/intel-ocl-cpu.icd" ] || skip_all "Intel's CPU driver in $intel"
    # It needs a newer C++ library than Debian's, and vanishes if that one is loaded first.
    driver_environment=("OCL_ICD_VENDORS=$intel/etc/OpenCL/vendors/intel-ocl-cpu.icd"
        "LD_PRELOAD=$intel/lib/libstdc++.so.6")
else
    driver=pocl
    [ -f /etc/OpenCL/vendors/pocl.icd ] || skip_all pocl-opencl-icd
    driver_environment=(OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd)
fi
unset "${!XDG_@}" "${!POCL_@}" "${!PYOPENCL_@}" "${!STARPU_@}" "${!OPENCV_@}" OCL_ICD_FILENAMES
export LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
ulimit -c 0

# launch CACHES RUN [WRAPPER...]: runs the command with the set of caches of that name. RUN begins
# with "cold-" or "warm-". Sets $microseconds, and leaves $keep/PROGRAM.RUN.{log,results,json}.
launch() {
    local home=$scratch/$program.$1 run=$keep/$program.$2 words=("${@:3}") start status
    mkdir -p "$home"/.{cache,local/share}
    rm -rf "$run.json" "$scratch/cwd"
    mkdir "$scratch/cwd"
    status=0 start=${EPOCHREALTIME//[.,]/}
    # hashcat ignores HOME. The braces keep the shell's word on a crash out of the output.
    {
        timeout -k 5 "$seconds" env -C "$scratch/cwd" "HOME=$home" "XDG_CACHE_HOME=$home/.cache" \
            "XDG_DATA_HOME=$home/.local/share" "${environment[@]}" \
            "${words[@]/#'{report}'/"$run.json"}" "${command[@]}" </dev/null
    } >"$run.log" 2>"$scratch/err" || status=$?
    microseconds=$((${EPOCHREALTIME//[.,]/} - start))
    # Only now, or a finding could land in the middle of a line of results.
    cat "$scratch/err" >>"$run.log"
    (cd "$scratch/cwd" && "${results[@]}") <"$run.log" >"$run.results" 2>&1 || true
    # The checker's own status for an error would hide the program's.
    if [ "$status" = 66 ] && [ -s "$run.json" ]; then
        status=$(jq '.program | .exit_status // 128 + .signal' "$run.json")
    fi
    echo "exit status $status" >>"$run.results"
}

# plain_problems RUN: prints why that run is no use as a reference, or nothing.
plain_problems() {
    local run=$keep/$program.$1
    grep -qE -- "$passes" "$run.results" && grep -qx 'exit status 0' "$run.results" && return
    echo "it fails without the wrapper: $(tail -n 1 "$run.results"), and /$passes/ is due"
    tail -n 5 "$run.log"
}

# wrapped_problems PLAIN_RUN WRAPPED_RUN: prints what the wrapper changed or misjudged, or nothing.
wrapped_problems() {
    local plain=$keep/$program.$1 run=$keep/$program.$2
    diff -U0 --label plain --label wrapped "$plain.results" "$run.results" || tail -n 5 "$run.log"
    [[ " ${wrapper[*]} " == *' {report} '* ]] || return 0
    if [ -s "$run.json" ]; then
        jq -r --arg program "$program" --arg setting "$driver ${2%-*}" \
            --argjson commands "$commands" --rawfile known "$here/findings.txt" \
            -f "$here/judge.jq" "$run.json" 2>&1 || echo "the report cannot be read"
    else
        echo "no report was written"
    fi
}

# verdict WHAT PROBLEMS: empty problems are a pass.
verdict() {
    if [ -n "$2" ]; then
        failed=$((failed + 1))
        echo "FAILED  $1"
        echo "    ${2//$'\n'/$'\n    '}"
        return 1
    fi
    passed=$((passed + 1))
}

# count_twins REPORT
count_twins() {
    [ -s "$1" ] || return 0
    jq -c '[.kernels_checked, (.kernels_unchecked | add // 0)]' "$1" >>"$scratch/twins"
    jq -r '.kernels_unchecked | to_entries[] | "    \(.value) without a twin: \(.key)"' "$1"
}

print_twins() {
    [ -s "$scratch/twins" ] || return 0
    jq -rs 'transpose | map(add) | select(add > 0)
        | "\(.[0]) of \(add) kernels got a twin: \(.[0] / add * 1000 | floor / 10)%"' "$scratch/twins"
}

test_program() {
    local caches
    for caches in cold warm; do
        launch plain "$caches-plain"
        launch wrapped "$caches-wrapped" "${wrapper[@]}"
        if verdict "$program, $caches" "$(
            plain_problems "$caches-plain"
            wrapped_problems "$caches-plain" "$caches-wrapped"
        )"; then
            echo "passed  $program, $caches"
        fi
        count_twins "$keep/$program.$caches-wrapped.json"
    done
}

# In a function, so that the variables last only for the call.
prepare_program() {
    local -x HOME=$scratch/$program.prepare "${environment[@]}"
    mkdir -p "$HOME"
    "${prepare[@]}" </dev/null
}

passed=0 failed=0 skipped=0
for program in "${chosen[@]}"; do
    environment=("${driver_environment[@]}")
    describe "$program"
    if ! "${needs[@]}" &>/dev/null; then
        skipped=$((skipped + 1))
        echo "skipped $program: needs ${packages[*]}"
    elif ! prepare_program; then
        verdict "$program" "it could not be prepared" || true
    else
        "${mode}_program"
    fi
done
[ "$mode" != benchmark ] || print_means
print_twins
echo "$passed passed, $failed failed, $skipped skipped on $driver"
[ "$failed" = 0 ] || exit 1
[ "$passed" != 0 ] || exit 77
