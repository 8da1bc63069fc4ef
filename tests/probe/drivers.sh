#!/usr/bin/env bash
# The probe's answers on drivers whose behaviour is known.
# usage: drivers.sh CLFERRY pocl|pocl-basic|rusticl|two-platforms|remote
# shellcheck source=tests/probe/common.sh
. "$(dirname "$0")/common.sh"

keeps_its_promises() {
    answers correct host-ptr-map loop-write loop-map loop-staging
    row loop-map '.figures | .gb_per_s > 0 and .wrong_rounds == 0 and .rounds > 1'
    row non-blocking-idle '.figures | .write_call_seconds <= .write_total_seconds and
                           (has("read_call_seconds") and has("map_call_seconds"))'
    row non-blocking-busy '.status == "answered"'
    satisfies 'all(.question != "" and .promise != "" and .detail != "")'
}

shares_memory() {
    answers zero-copy host-ptr-zero-copy
    row host-ptr-zero-copy '.figures.alignment_bytes == 1 and (.cases | length) == 13'
    answers at-finish host-ptr-write-back
    answers after-finish two-contexts
    answers correct loop-map-once
}

case $2 in
pocl)
    need_device pocl
    probe --device pocl --outside-spec
    keeps_its_promises
    shares_memory
    answers seen live-map running-atomic-ops running-coarse running-fine running-atomics-flag
    answers correct integers-declared integers-undeclared link-undeclared
    # Older versions of Clang refuse.
    row struct-declared '.answer == "correct" or (.status == "refused" and (.detail | test("pointer")))'

    run 0 "$clferry" probe --device pocl --experiment live-map
    says out 'live-map (outside the specification)'
    says out 'Spec    Nothing'
    says out 'Driver  seen. '
    says out 'Rule    write-while-read-mapped'
    ! grep -qE 'GB/s|loop-write' "$scratch/out" || fail 'more ran than was named'
    ;;
pocl-basic)
    # It runs each command on the caller's thread, so a kernel has ended before the host can look.
    need_device pocl
    probe --device pocl --experiment running-fine --experiment non-blocking-idle \
        --experiment non-blocking-busy
    answers no-overlap running-fine non-blocking-busy
    row non-blocking-idle '.cases.launch == "blocks"'
    ;;
rusticl)
    need_device rusticl
    probe --device rusticl --outside-spec
    keeps_its_promises
    shares_memory
    # Later versions map a copy of any buffer that is not in the caller's memory.
    row live-map '.answer == "seen" or .answer == "varies"'
    row running-atomic-ops '.status == "unsupported" and .answer == null'
    ;;
two-platforms)
    need_device pocl
    need_device rusticl
    probe --experiment two-contexts
    jq -e '[.devices[].index] as $all | ([.devices[].platform] | unique | length) >= 2 and
           all(.devices[]; [.behaviour[].other_device] == $all) and
           all(.devices[] | select(.type == "cpu") | .behaviour[]; .status == "answered")' \
        "$scratch/out" >/dev/null || fail 'a pair of devices is missing'
    ;;
remote)
    # Device 0 is local. Device 1 reports unified memory, and has its own.
    probe --device 1 --outside-spec --time-limit 15
    # with_remote.sh tries again when the client, as it can, crashes or hangs.
    jq -e 'all(.devices[0].behaviour[]; .status != "crashed" and .status != "timed-out")' \
        "$scratch/out" >/dev/null || exit 124
    keeps_its_promises
    answers cached host-ptr-zero-copy
    answers at-map host-ptr-write-back
    row host-ptr-write-back '.cases | .["at-finish"] == "old" and .["at-own-read"] == "new"'
    answers not-seen live-map
    satisfies 'map(select(.experiment == "two-contexts").answer) == ["after-map", "never"]'
    ;;
*)
    exit 2
    ;;
esac
