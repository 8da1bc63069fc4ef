#!/usr/bin/env bash
# usage: run.sh [--under SETTING] CLFERRY PROGRAM [PATTERN]
#
# Runs the program's scenarios under `clferry check`, and prints a line for each that fails or is
# skipped. PATTERN is an extended shell pattern for their names; without one, all run but huge_*.
#
# SETTING        jemalloc, gdb, unprivileged, no-perf (perf_event_open is refused), or sanitizer
#                (the checker is built with the one in $SANITIZER_RUNTIME; only legal ones run)
# CLFERRY        "none" tests the scenarios alone: legal ones pass and no other hangs
# CASE_PLATFORM  a substring of the platform's name
# CASE_SECONDS   the time limit of one scenario
# CASE_VERBOSE   if set, a failure is followed by its standard error
here=$(dirname "$0")
# shellcheck source=tests/check/cases/common.sh
. "$here/../cases/common.sh"

setting=
if [ "${1-}" = --under ]; then
    setting=${2-}
    shift 2
fi
clferry=${1:?the path of clferry, or none} program=${2:?a program of scenarios}
pattern=${3:-!(huge_*)}

# What goes before the launcher, and between it and the program.
outer=() inner=()
case $setting in
'') ;;
jemalloc)
    outer=(env "LD_PRELOAD=libjemalloc.so.2${LD_PRELOAD:+:$LD_PRELOAD}")
    "${outer[@]}" grep -q jemalloc /proc/self/maps 2>/dev/null || skip_all jemalloc
    ;;
sanitizer)
    # Mesa throws while it loads, and the sanitizer looks for the C++ runtime only at start-up.
    # Scenarios do not free what they no longer need.
    outer=(env "LD_PRELOAD=${SANITIZER_RUNTIME:?}:libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
    ;;
gdb)
    inner=(gdb -nx -batch -return-child-result -ex run --args)
    "${inner[@]}" true >/dev/null 2>&1 || skip_all "gdb, and permission to trace"
    ;;
unprivileged)
    if [ "$(id -u)" = 0 ]; then
        chmod 777 "$scratch"
        outer=(setpriv --reuid=65534 --regid=65534 --clear-groups
            env "HOME=$scratch" "XDG_CACHE_HOME=$scratch")
        "${outer[@]}" "$program" --list >/dev/null 2>&1 ||
            skip_all "setpriv, and a build directory that other users can read"
    fi
    ;;
no-perf)
    outer=("$(dirname "$program")/without_perf")
    attempt "${outer[@]}" true
    [ "$status" != 77 ] || skip_all seccomp
    ;;
*)
    echo "unknown setting: $setting" >&2
    exit 2
    ;;
esac

# judge_alone NAME SEVERITIES
judge_alone() {
    if [[ $status == 124 || ($status != 0 && $2 == @(legal*|note)) ]]; then
        tally "$1" "exit $status: $(tail -n 1 "$scratch/err")"
    else
        tally "$1" ''
    fi
}

"$program" --list >"$scratch/list"
while read -r -a fields; do
    name=${fields[0]} place=${fields[1]} severities=${fields[2]} rules=${fields[3]:--}
    # shellcheck disable=SC2053 # a pattern is meant
    [[ $name == $pattern ]] || continue
    [[ $setting != sanitizer || $severities == @(legal*|note) ]] || continue
    launcher=("$clferry" check --json "$report" "${fields[@]:4}" --)
    [ "$clferry" != none ] || launcher=()
    attempt "${outer[@]}" "${launcher[@]}" "${inner[@]}" "$program" "$name"
    if was_skipped "$name"; then
        continue
    elif [ "$clferry" = none ]; then
        judge_alone "$name" "$severities"
    else
        judge "$name" "$severities" "$rules" "$here/${place%:*}" "${place#*:}"
    fi
done <"$scratch/list"
conclude
