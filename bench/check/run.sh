#!/usr/bin/env bash
# usage: run.sh BUILD [launches|instructions|transfers|endurance|scaling|linear]...
# What `clferry check` costs. Plain and checked runs alternate, and each figure is a median.
set -euo pipefail
build=${1:?the build directory}
shift
[ $# -gt 0 ] || set -- launches instructions transfers endurance scaling linear
rounds=${ROUNDS:-5}
counter=()

# measure plain|checked|unsampled WORKLOAD COUNT
measure() {
    local wrapper=("$build/clferry" check --warnings-as-errors --log-file /dev/null)
    [ "$1" != plain ] || wrapper=()
    [ "$1" != unsampled ] || wrapper+=(--no-sampling)
    "${wrapper[@]}" "${counter[@]}" "$build/bench/check/check_workloads" "$2" "$3" 2>/dev/null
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

# linear WORKLOAD. A driver can itself be quadratic, so what the checker adds is shown apart.
linear() {
    { medians "$1" 10000 plain checked && medians "$1" 100000 plain checked; } | paste -s |
        awk -v name="$1" '{
            printf "%s, us of CPU per call: 10,000: %.2f plain, %.2f checked; 100,000: %.2f plain, %.2f checked\n",
                name, $1, $2, $3, $4
            printf "%s, 100,000 against 10,000: %.2fx plain, %.2fx checked; the checker adds %.2f and %.2f us\n",
                name, $3 / $1, $4 / $2, $2 - $1, $4 - $3 }'
}

# instructions_in plain|checked LAUNCHES: those of all threads, outside the kernel.
instructions_in() {
    local file
    file=$(mktemp)
    if perf stat -x , -e instructions:u true 2>&1 | grep -q '^[0-9]'; then
        local counter=(perf stat -x ',' -e instructions:u -o "$file")
    elif command -v valgrind >/dev/null; then
        local counter=(valgrind --tool=callgrind "--callgrind-out-file=$file")
    else
        echo 'run.sh: counting instructions needs perf with hardware counters, or valgrind' >&2
        exit 1
    fi
    measure "$1" launches "$2" >/dev/null
    sed -nE 's/^([0-9]+),.*instructions.*/\1/p; s/^totals: //p' "$file"
    rm "$file"
}

# The difference between two lengths leaves out the start. The first run fills the driver's cache.
instructions() {
    local mode launches
    instructions_in plain 100 >/dev/null
    for mode in plain checked; do
        for launches in 2000 22000; do
            instructions_in $mode $launches
        done
    done | paste -s | awk '{
        plain = ($2 - $1) / 20000; checked = ($4 - $3) / 20000
        printf "instructions per tiny launch: %.0f plain, %.0f checked; %.2fx\n", plain, checked, checked / plain }'
}

for benchmark; do
    case $benchmark in
    launches) ratios launches 200000 '200,000 tiny launches' ;;
    instructions) instructions ;;
    linear)
        linear user-events
        linear maps
        ;;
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
