#!/usr/bin/env bash
# usage: run.sh BUILD [launches|transfers|endurance|scaling]...
# What `clferry check` costs. Plain and checked runs alternate, and each figure is a median.
set -euo pipefail
build=${1:?the build directory}
shift
[ $# -gt 0 ] || set -- launches transfers endurance scaling
rounds=${ROUNDS:-5}

# measure plain|checked|unsampled WORKLOAD COUNT
measure() {
    local wrapper=("$build/clferry" check --warnings-as-errors --log-file /dev/null)
    [ "$1" != plain ] || wrapper=()
    [ "$1" != unsampled ] || wrapper+=(--no-sampling)
    "${wrapper[@]}" "$build/bench/check/check_workloads" "$2" "$3" 2>/dev/null
}

# medians WORKLOAD COUNT MODE...
medians() {
    local mode
    local -A samples
    for _ in $(seq "$rounds"); do
        for mode in "${@:3}"; do
            samples[$mode]+="$(measure "$mode" "$1" "$2") "
        done
    done
    for mode in "${@:3}"; do
        tr ' ' '\n' <<<"${samples[$mode]% }" | sort -g | sed -n "$(((rounds + 1) / 2))p"
    done | paste -s
}

ratios() {
    medians "$1" "$2" plain checked unsampled | awk -v name="$3" \
        '{ printf "%s: %.3f s plain, %.2fx checked, %.2fx without sampling\n", name, $1, $2 / $1, $3 / $1 }'
}

# scaling WORKLOAD SMALL LARGE
scaling() {
    { medians "$1" "$2" plain checked && medians "$1" "$3" plain checked; } | paste -s |
        awk -v name="$1" -v small="$2" -v large="$3" '{
            printf "%s, us per command: %d: %.2f plain, %.2f checked; %d: %.2f plain, %.2f checked; %.2fx\n",
                name, small, $1, $2, large, $3, $4, $4 / $2 }'
}

for benchmark; do
    case $benchmark in
    launches) ratios launches 200000 '200,000 tiny launches' ;;
    transfers) ratios transfers 60 '60 x write, kernel and read of 64 MiB' ;;
    endurance)
        for mode in plain checked; do
            measure "$mode" endurance 10000000 | awk -v mode="$mode" '{
                printf "10 million commands, %s: first million %.2f us each, %.0f MiB; last %.2f us, %.0f MiB\n",
                    mode, $1, $2, $3, $4 }'
        done
        ;;
    scaling)
        scaling buffers 10000 100000
        scaling queues 8 64
        ;;
    *)
        echo "run.sh: there is no benchmark \"$benchmark\"" >&2
        exit 2
        ;;
    esac
done
