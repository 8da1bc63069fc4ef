# shellcheck shell=bash disable=SC2154 # the variables are run.sh's
# The --benchmark mode of run.sh. The plain and wrapped runs take turns, so that a change in the
# machine's load falls on all of them.

# timed_round: appends each run's time to $scratch/times, and prints what went wrong, or nothing.
timed_round() {
    launch plain warm-plain
    echo "{\"plain\": $microseconds}" >>"$scratch/times"
    plain_problems warm-plain
    launch wrapped warm-wrapped "${wrapper[@]}"
    echo "{\"wrapped\": $microseconds}" >>"$scratch/times"
    wrapped_problems warm-plain warm-wrapped
    [ ${#other_wrapper[@]} -gt 0 ] || return 0
    launch wrapped warm-unsampled "${other_wrapper[@]}"
    echo "{\"unsampled\": $microseconds}" >>"$scratch/times"
    wrapped_problems warm-plain warm-unsampled
}

# Reads rows of a name, seconds and ratios.
print_rows() {
    awk -F '\t' '{
        printf "%-16s %9s", $1, $2 == "" ? "" : sprintf("%.3f", $2)
        for (i = 3; i <= NF; i++) printf " %11.2fx", $i
        print ""
    }'
}

benchmark_program() {
    local round cold problems=''
    # The first round has empty caches.
    rm -f "$scratch/times"
    timed_round >/dev/null
    cold=$(jq -s '.[1].wrapped / .[0].plain' "$scratch/times")
    rm "$scratch/times"
    for ((round = 0; round < rounds && ${#problems} == 0; round++)); do
        problems=$(timed_round)
    done
    verdict "$program" "$problems" || return 0
    [ -s "$scratch/rows" ] ||
        printf '%-16s %9s %12s %12s %12s\n' program 'plain, s' cold warm "${other_wrapper:+no sampling}"
    jq -cs --arg program "$program" --argjson cold "$cold" '
        def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
        [map(.plain), map(.wrapped), map(.unsampled) | map(values) | select(. != []) | median]
        | [$program, .[0] / 1e6, $cold, .[1:][] / .[0]]' "$scratch/times" |
        tee -a "$scratch/rows" | jq -r @tsv | print_rows
}

print_means() {
    [ -s "$scratch/rows" ] || return 0
    jq -rs 'map(.[2:]) | transpose
        | ["geometric mean", "", (.[] | map(log) | add / length | exp)], ["worst", "", (.[] | max)]
        | @tsv' "$scratch/rows" | print_rows
}
