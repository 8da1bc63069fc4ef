#!/usr/bin/env bash
# Runs a command whose only OpenCL platform is PoCL, with a local device and a remote one that a
# fresh server provides.
# usage: with_remote.sh PREFIX COMMAND...
#
# In the 7.1 client, threads touch a request on its caller's stack after the reply may have let the
# caller go (finish_running_cmd, and the writer's timestamps). That corrupts memory if they are
# preempted just then. On one core, first-in first-out scheduling keeps them from preempting each
# other; where that is not permitted, batch scheduling makes it rare.
#
# A run is tried once more only if it crashed inside the client, with no test failed before. A thread
# that blocks on such a request counts as crashed, and no other hang does. CLFERRY_CRASH_SITE names
# the library that shows where it crashed; without it, nothing is tried again.
set -euo pipefail
prefix=$1
port=10998
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

skip() {
    echo "skipped: $*"
    exit 77
}

# crashed_in_client LOG: the innermost frame outside the system's libraries is PoCL's.
crashed_in_client() {
    awk '/^\[ +(FAILED|ERROR) +\]/ && !crashed { exit }
        $0 == "crash site:" { crashed = 1; next }
        crashed && !/crash_site|\/libc\.so|\/libLLVM|vdso/ { found = /\/libpocl[^\/]*\.so/; exit }
        END { exit !found }' "$1"
}

# pocld 7.1 listens on all interfaces whatever it is told, so it gets a network of its own.
run_isolated() {
    [ -x "$prefix/bin/pocld" ] || skip "PoCL remote is not installed; run make drivers"
    local isolate=(unshare --net) status=0
    [ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
    "${isolate[@]}" ip link set lo up || skip "cannot make a private network namespace"
    export CLFERRY_OWN_NETWORK=1
    "${isolate[@]}" "$0" "$@" 2>&1 | tee "$scratch/log" || status=$?
    if [ "$status" -le 128 ] || ! crashed_in_client "$scratch/log"; then
        return "$status"
    fi
    echo "The client crashed, as PoCL remote 7.1 can. Trying once more."
    "${isolate[@]}" "$0" "$@"
}

run_with_server() {
    ip link set lo up
    # The server's small replies would otherwise wait 40 ms for a delayed acknowledgement.
    ip route replace table local local 127.0.0.1 dev lo quickack 1 || true

    unset OCL_ICD_FILENAMES
    export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors POCL_DISCOVERY=0
    env -u OPENCL_LAYERS POCL_DEVICES=cpu chrt --batch 0 "$prefix/bin/pocld" -a 127.0.0.1 -p $port \
        >/dev/null 2>&1 &
    server=$!
    export CLFERRY_TEST_SERVER=$server
    trap 'kill -9 $server 2>/dev/null || true; rm -rf "$scratch"' EXIT
    for _ in $(seq 200); do
        [ -z "$(ss -Hltn "sport = :$((port + 1))")" ] || break
        sleep 0.05
    done

    local policy=(--fifo 1)
    chrt "${policy[@]}" true 2>/dev/null || policy=(--batch 0)
    # The client polls its standard input, and hangs if that is at its end.
    mkfifo "$scratch/idle"
    POCL_DEVICES='cpu remote' POCL_REMOTE0_PARAMETERS=127.0.0.1:$port/0 timeout 120 \
        taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" chrt "${policy[@]}" \
        env LD_PRELOAD="${LD_PRELOAD:-} ${CLFERRY_CRASH_SITE:-}" "$@" <>"$scratch/idle"
}

if [ -z "${CLFERRY_OWN_NETWORK:-}" ]; then
    run_isolated "$@"
else
    run_with_server "${@:2}"
fi
