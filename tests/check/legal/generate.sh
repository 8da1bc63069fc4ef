#!/usr/bin/env bash
# usage: generate.sh CLFERRY GENERATOR FIRST_SEED LAST_SEED EPISODES [MODE...]
#
# Runs each seed's program alone, and then in each mode. It must pass its own comparisons, and get
# no error or warning. Every fourth has one thread, since boost seldom stages beside others.
#
# MODE           check, unsampled (check --no-sampling), boost (with staging forced), pinned (the
#                same with --keep-pinned), both (check under boost) or trace; all by default
# CASE_PLATFORM  a substring of the platform's name
# CASE_SECONDS   the time limit of one run
here=$(dirname "$0")
# shellcheck source=tests/check/cases/common.sh
. "$here/../cases/common.sh"
clferry=${1:?the path of clferry} generator=${2:?the generator}
first=${3:?the first seed} last=${4:?the last seed} episodes=${5:?the episodes of each thread}
modes=("${@:6}")
[ $# -gt 5 ] || modes=(check unsampled boost pinned both trace)

# problem_in MODE
problem_in() {
    if [ "$status" = 124 ]; then
        echo "still running after $seconds s"
    elif [ "$status" != 0 ]; then
        echo "exit $status"
    elif ! grep -q ' passed: ' "$scratch/out"; then
        echo 'it did not reach its end'
    elif [[ $1 == boost || $1 == pinned ]]; then
        grep -q ' staged$' "$scratch/err" || echo 'nothing was staged'
        grep -q ' through a tray$' "$scratch/err" || echo 'nothing went through a tray'
    elif [ "$1" = trace ]; then
        grep -q 'Costliest call sites' "$scratch/err" || echo 'nothing was traced'
    elif [ "$1" != alone ]; then
        jq -e '.commands_checked > 0' "$report" >/dev/null || echo 'no command was checked'
    fi
}

check=("$clferry" check --warnings-as-errors --notes none --json "$report")
for seed in $(seq "$first" "$last"); do
    for mode in alone "${modes[@]}"; do
        case $mode in
        alone) launcher=() ;;
        check) launcher=("${check[@]}" --) ;;
        unsampled) launcher=("${check[@]}" --no-sampling --) ;;
        boost) launcher=("$clferry" boost --summary --path staged --) ;;
        pinned) launcher=("$clferry" boost --summary --path staged --keep-pinned --) ;;
        both) launcher=("${check[@]}" -- "$clferry" boost --path staged --) ;;
        trace) launcher=("$clferry" trace --output /dev/null --) ;;
        *) fail "there is no mode \"$mode\"" ;;
        esac
        command=("${launcher[@]}" "$generator" --seed "$seed" --episodes "$episodes"
            --threads $((seed % 4 ? 3 : 1)))
        attempt "${command[@]}"
        ! was_skipped "seed $seed" || break 2
        [[ $seed != "$first" || $mode != alone ]] || cat "$scratch/out"
        problem=$(problem_in "$mode")
        CASE_VERBOSE=1 tally "${command[*]}" "$problem"
        [[ -z $problem || $mode != alone ]] || break
    done
done
conclude
