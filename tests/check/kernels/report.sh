#!/usr/bin/env bash
# usage: report.sh CLFERRY LAUNCHES RULES_COMMAND_BUFFERS SHADOWS
# What a finding inside a kernel says, and how launches are counted.
# shellcheck source=tests/check/cases/common.sh
. "$(dirname "$0")/../cases/common.sh"
clferry=$1 launches=$2 command_buffers=$3 shadows=$4

# checked STATUS [OPTION...] PROGRAM SCENARIO
checked() {
    run "$1" "$clferry" check --json "$report" "${@:2}"
}

holds() {
    jq -e "$1" "$report" >/dev/null || fail "not so: $1"
}

attempt "$launches" task_fits
! was_skipped everything || exit 77

checked 66 --sarif "$scratch/sarif" "$launches" size_rounded_up
says err 'kernel k writes 4 bytes at offset 4012 of buffer #1'
says err 'which has 4012 bytes'
says err 'work-item (1000, 0, 0), and 23 more'
says err 'a[at] = 7;'
says err 'global size 1024, local size 64, first = 3'
says err 'clCreateBuffer, 4012 bytes'
says err 'fix: '
holds '.findings[0] | .kernels == ["k"] and (.sites[0].stack | map([.function, .line])) == [["put", 1], ["k", 2]]'
holds '.findings[0] | any(.sites[].stack[]; .function == "counting_buffer")'
holds '[.launches, .launches_checked, .kernels_checked, .kernels_unchecked] == [1, 1, 1, {}]'
grep -qF 'work-item (1000, 0, 0), and 23 more' "$scratch/sarif" || fail 'SARIF lacks the work-item'

checked 66 "$launches" late_launch_is_larger
holds '.launches == 778 and .launches_checked > 2 and .launches_checked < 200'
says err "$(jq .launches_checked "$report") of 778 launches"
checked 66 --no-sampling "$launches" late_launch_is_larger
holds '.launches_checked == 778'

checked 0 --kernels 'other*' "$launches" task_fits
holds '.launches_checked == 0 and .kernels_unchecked == {"kernels-disabled": 1}'
checked 66 --kernels 'k*' "$launches" task_overruns

if [ "${CLFERRY_CHECK_KERNEL_CHECKS-}" != bounds ]; then
    checked 66 "$shadows" last_of_many_groups_races
    says err 'offset 0 of buffer #1 (argument 0, a), where another work-group writes'
    says err 'work-item (0, 0, 0) of group (0, 0, 0)'
    says err 'work-item (1048575, 0, 0) of group (65535, 0, 0)'
    says err '1 of them not wholly'
    holds '.launches_checked_in_part == 1 and any(.limits[]; . == "launches-in-part")'
    checked 0 --no-sampling "$shadows" many_groups_keep_apart
    holds '.launches_checked_in_part == 0'
fi
checked 0 --kernel-checks bounds "$shadows" last_of_many_groups_races

# A recorded launch is checked, or counted as unchecked.
attempt "$clferry" check --json "$report" "$command_buffers" submission_waited_for
was_skipped 'command buffers' || holds '.launches_checked > 0 or .kernels_unchecked["kernels-recorded"] == 1'
