#!/usr/bin/env bash
# usage: run.sh BUILD [launches|endurance]...
# What `clferry trace` costs. Runs alternate, and each figure is a median.
set -euo pipefail
build=${1:?the build directory}
shift
[ $# -gt 0 ] || set -- launches endurance
rounds=${ROUNDS:-9}
workloads=$build/bench/check/check_workloads
traced=("$build/clferry" trace --output /dev/null)

launches() {
    local start inside
    for _ in $(seq "$rounds"); do
        echo "plain $("$workloads" launches 200000 2>/dev/null)"
        echo "profiled $("$workloads" profiled-launches 200000 2>/dev/null)"
        start=$EPOCHREALTIME
        inside=$("${traced[@]}" "$workloads" launches 200000 2>/dev/null)
        echo "traced $inside"
        echo "whole $(jq -n "$EPOCHREALTIME - $start")"
    done | sort -k 2g | awk -v rounds="$rounds" '
        ++seen[$1] == int((rounds + 1) / 2) { median[$1] = $2 }
        END {
            printf "200,000 tiny launches: %.3f s plain, %.3f s with profiling, %.3f s traced; %.2fx beyond profiling\n",
                median["plain"], median["profiled"], median["traced"], median["traced"] / median["profiled"]
            printf "the traced run with its start and the writing of the file: %.3f s\n", median["whole"]
        }'
}

endurance() {
    local count file
    file=$(mktemp)
    for count in 1000000 10000000; do
        /usr/bin/time -o "$file" -f %M "${traced[@]}" "$workloads" endurance $count 2>/dev/null |
            awk -v count=$count '{ printf "%d commands: the program has %.0f MiB after a tenth and %.0f at the end", count, $2, $4 }'
        echo "; no process had over $(($(<"$file") / 1024))"
    done
    rm "$file"
}

for benchmark; do
    case $benchmark in
    launches | endurance) $benchmark ;;
    *)
        echo "run.sh: there is no benchmark \"$benchmark\"" >&2
        exit 2
        ;;
    esac
done
