#!/usr/bin/env bash
# The checker agrees with the probe: it reports the rule that an experiment is said to break, and
# nothing about the others.
# usage: rules.sh CLFERRY DEVICE [SANITIZERS]
# shellcheck source=tests/probe/common.sh
. "$(dirname "$0")/common.sh"
device=$2
[[ ! ${3-} =~ address|thread ]] || skip 'a checker built without that sanitizer'

# checked OPTIONS...: the probe's JSON goes to $scratch/out, and the checker's to $scratch/report.
checked() {
    "$clferry" check --json "$scratch/report" -- "$clferry" probe --json --only behaviour \
        --device "$device" "$@" >"$scratch/out" 2>"$scratch/err" || [ $? = 66 ] || fail "$* failed"
}

need_device "$device"
checked
answers correct host-ptr-map loop-write loop-map loop-staging
jq -e '.commands_checked > 100 and all(.findings[]; .severity == "note")' "$scratch/report" \
    >/dev/null || fail 'the experiments within the specification are not clean'

rows=$(jq -r '.devices[0].behaviour[] | select(.status == "not-requested") |
              "\(.experiment) \(.rule)"' "$scratch/out" | uniq)
while read -r experiment rule <&3; do
    checked --experiment "$experiment"
    if grep -q 'clBuildProgram failed' "$scratch/out"; then
        echo "skipped $experiment: the compiler refuses its kernel"
        continue
    fi
    jq -e --arg rule "$rule" 'any(.findings[]; .rule == $rule and .severity == "error")' \
        "$scratch/report" >/dev/null || fail "the checker does not report $rule for $experiment"
done 3<<<"$rows"
