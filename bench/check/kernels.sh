#!/usr/bin/env bash
# usage: kernels.sh BUILD [large|medium|small]
# What the checks inside kernels cost with every launch checked: bounds alone, and all. Plain and
# checked runs alternate, and each figure is a median. The device is the first GPU, or else the
# first CPU. "large" suits a GPU and "medium", the default, a CPU. "small" is timed under Oclgrind
# too, once.
set -euo pipefail
build=${1:?the build directory} size=${2:-medium}
program=$build/bench/check/check_kernels
oclgrind=/usr/lib/oclgrind/liboclgrind-rt-icd.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# checked bounds|all [sgemm]
checked() {
    "$build/clferry" check --no-sampling --kernel-checks "$1" --notes none --json "$scratch/report" \
        "$program" "$size" "${@:2}" 2>"$scratch/err" | sed "s/^/$1 /" &&
        jq -e '.launches_checked == .launches and all(.findings[]; .severity == "note")' \
            "$scratch/report" >/dev/null &&
        jq -r 'select(.launches_checked_in_part > 0) |
            "kernels.sh: \(.launches_checked_in_part) of \(.launches) launches were checked only in part"' \
            "$scratch/report" >&2 && return
    echo 'kernels.sh: the checked run failed, or some launch was not checked' >&2
    cat "$scratch/err" >&2
    exit 1
}

# measure [sgemm]
measure() {
    "$program" "$size" "$@" | sed 's/^/plain /'
    checked bounds "$@"
    checked all "$@"
}

# simulated NAME [VARIABLE...]
simulated() {
    env OCL_ICD_VENDORS=$oclgrind "${@:2}" "$program" small | sed "/^#/d; s/^/oclgrind-$1 /"
}

{
    for _ in $(seq "${ROUNDS:-3}"); do
        measure
        [ "$size" = small ] || measure sgemm
    done
    if [ "$size" = small ]; then
        simulated bounds
        simulated all OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1
    fi
} >"$scratch/times"

sed -n '1s/^plain # //p' "$scratch/times"
jq -Rrs '
    def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
    def of($mode): map(select(.[0] == $mode)[2] | tonumber) | if . == [] then null else median end;
    def short: . * 100 | round / 100;
    split("\n") | map(split(" ") | select(length == 3 and .[1] != "#")) | group_by(.[1])
    | ("bounds", "all") as $checks
    | map({name: .[0][1], plain: of("plain"), checked: of($checks), oclgrind: of("oclgrind-" + $checks)})
    | "With \($checks) checked:",
      (.[] | "  \(.name): \(.plain | round) us plain, \(.checked / .plain | short)x checked"
        + if .oclgrind then "; Oclgrind takes \(.oclgrind / .checked | round) times as long" else "" end),
      (map(.checked / .plain) | "  median \(median | short)x, worst \(max | short)x")' "$scratch/times"
