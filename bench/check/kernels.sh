#!/usr/bin/env bash
# usage: kernels.sh BUILD [large|medium|small]
# What the checks inside kernels cost with every launch checked. Plain and checked runs alternate,
# and each figure is a median. The device is the first GPU, or else the first CPU. "large" suits a
# GPU and "medium", the default, a CPU. "small" is timed under Oclgrind too, once.
set -euo pipefail
build=${1:?the build directory} size=${2:-medium}
program=$build/bench/check/check_kernels
oclgrind=/usr/lib/oclgrind/liboclgrind-rt-icd.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# measure [sgemm]
measure() {
    "$program" "$size" "$@" | sed 's/^/plain /'
    "$build/clferry" check --no-sampling --warnings-as-errors --notes none --json "$scratch/report" \
        "$program" "$size" "$@" 2>"$scratch/err" | sed 's/^/checked /' &&
        jq -e '.launches_checked == .launches' "$scratch/report" >/dev/null && return
    echo 'kernels.sh: the checked run failed, or some launch was not checked' >&2
    cat "$scratch/err" >&2
    exit 1
}

{
    for _ in $(seq "${ROUNDS:-3}"); do
        measure
        [ "$size" = small ] || measure sgemm
    done
    if [ "$size" = small ]; then
        OCL_ICD_VENDORS=$oclgrind "$program" small | sed '/^#/d; s/^/oclgrind /'
    fi
} >"$scratch/times"

sed -n '1s/^plain # //p' "$scratch/times"
jq -Rrs '
    def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
    def of($mode): map(select(.[0] == $mode)[2] | tonumber) | if . == [] then null else median end;
    def short: . * 100 | round / 100;
    split("\n") | map(split(" ") | select(length == 3 and .[1] != "#")) | group_by(.[1])
    | map({name: .[0][1], plain: of("plain"), checked: of("checked"), oclgrind: of("oclgrind")})
    | (.[] | "\(.name): \(.plain | round) us plain, \(.checked / .plain | short)x checked"
        + if .oclgrind then "; Oclgrind takes \(.oclgrind / .checked | round) times as long" else "" end),
      (map(.checked / .plain) | "median \(median | short)x, worst \(max | short)x")' "$scratch/times"
