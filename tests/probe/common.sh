# shellcheck shell=bash
# What the probe's tests share. Their first argument is the tool.
# shellcheck source=tests/support/script.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/script.sh"
clferry=$1

skip() {
    echo "skipped: needs $1"
    exit 77
}

command -v jq >/dev/null || skip jq

# need_device WHICH: the probe exits with 1 or 2 if there is none.
need_device() {
    "$clferry" probe --device "$1" --experiment loop-write >"$scratch/out" 2>"$scratch/err" ||
        ! grep -qE 'no device matches|no OpenCL device' "$scratch/err" || skip "a $1 device"
}

# probe OPTIONS...: leaves the JSON in $scratch/out.
probe() {
    run 0 "$clferry" probe --json --only behaviour "$@"
    ! grep -qE 'Sanitizer|runtime error' "$scratch/err" || fail 'a sanitizer spoke up in a child'
}

# satisfies FILTER: of the first device's rows.
satisfies() {
    jq -e ".devices[0].behaviour | $1" "$scratch/out" >/dev/null || fail "it is not so that: $1"
}

# row EXPERIMENT FILTER: there is such a row, and each satisfies the filter.
row() {
    satisfies "map(select(.experiment == \"$1\")) | length > 0 and all($2)"
}

# answers ANSWER EXPERIMENT...
answers() {
    local experiment
    for experiment in "${@:2}"; do
        row "$experiment" ".status == \"answered\" and .answer == \"$1\""
    done
}
