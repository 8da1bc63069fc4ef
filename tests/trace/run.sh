#!/usr/bin/env bash
# usage: run.sh PART CLFERRY SUBJECT [SLOW_LINK]
# CASE_PLATFORM  a substring of the platform's name, or "gpu"
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"
need jq
clferry=$2 subject=$3
cd "$scratch"
ulimit -c 0
"$subject" || exit

# has FILTER: of the events of t.json.
has() {
    jq -e ".traceEvents | $1" t.json >/dev/null || fail "it is not so that: $1"
}

# traced STATUS COMMAND...
traced() {
    run "$1" "$clferry" trace --output t.json -- "${@:2}"
    jq -e -f "$here/sound.jq" t.json >/dev/null || fail "the trace of ${*:2} is not sound"
}

commands='map(select(.cat == "kernel" or .cat == "transfer"))'

case $1 in
events)
    traced 0 "$subject" work
    has "$commands"' | map([.name, .args.bytes // .args.work_items]) ==
        [["upload", 4194304], ["copy", 1048576], ["k", 1024], ["map", 4096], ["unmap", 4096]]'
    line=$(grep -n 'line: write' "$here/subject.c" | cut -d : -f 1)
    has "${commands}[0].args | .site == \"subject.c:$line clEnqueueWriteBuffer\" and .gb_per_s > 0"
    has 'map(select(.ph == "C").args.bytes / 1048576) == [4, 5, 4, 0]'
    has 'any(.cat == "build") and any(.cat == "wait" and .name == "clFinish")'
    has 'any(.name == "clEnqueueReadBuffer" and .args.status == "CL_INVALID_VALUE")'
    says err '5 commands in 1 process; up to 5.0 MiB on devices'
    says err 'uploads from 2 MiB'
    says err 'copies at creation from 2 MiB'
    # NVIDIA's cached build can cost less than the calls that are listed.
    [ "${CASE_PLATFORM:-}" = gpu ] || says err '1x clBuildProgram'
    grep -qE '^  [a-z]+\.c:[0-9]+ .* [0-9]+x cl[A-Z]' err || fail 'no call site is listed'
    says err "After \`clferry probe\`"
    [ "$(wc -l <err)" -le 30 ] || fail 'that is more than a screen'
    ;;
unchanged)
    run 0 "$subject" view destructor
    mv out alone
    run 0 "$clferry" trace "$subject" view destructor
    diff alone out || fail 'the program saw the trace'
    jq -e '.otherData.version == 1' clferry-trace.json >/dev/null
    ;;
threads)
    traced 0 "$subject" threads
    has "$commands | length == 2801"
    traced 0 "$subject" exhaust threads
    has "$commands | length == 4000 + 1 + 2801"
    ;;
processes)
    # shellcheck disable=SC2016 # for the inner shell
    traced 3 sh -c '"$0" work fork && PMI_RANK=1 "$0" work; exit 3' "$subject"
    says err '10 commands in 3 processes'
    has 'map(select(.name == "process_name").args.name) ==
        ["trace_subject", "trace_subject", "trace_subject, rank 1"]'
    has "$commands"' | .[4].pid != .[5].pid and .[4].ts < .[5].ts'

    traced 137 "$subject" work die
    has "$commands | length == 5"

    mkfifo pid
    "$clferry" trace -o t.json "$subject" hang >pid 2>err &
    read -r program <pid
    # It has gone on to wait once it sleeps.
    until [[ $(<"/proc/$program/stat") == *') S '* ]]; do sleep 0.01; done
    kill -KILL "$program"
    wait $! || [ $? = 137 ]
    has 'any(.name == "clWaitForEvents" and .args.unfinished)'
    ;;
hardships)
    echo precious >t.json
    run 127 "$clferry" trace -o t.json ./absent
    [ "$(cat t.json)" = precious ] || fail 'a refusal emptied a file'
    run 127 "$clferry" trace -o new.json ./absent
    [ ! -e new.json ] || fail 'a refusal left a file'
    run 2 "$clferry" trace -o nowhere/t.json "$subject"
    says err 'cannot write nowhere/t.json'
    run 2 "$clferry" trace
    run 1 "$clferry" trace -o /dev/full "$subject" work
    says err 'No space left'
    traced 0 true
    says err 'no OpenCL call was seen'

    odd=$'%n\e[2J\xff"\\'
    cp "$subject" "$odd"
    traced 0 "./$odd" work
    has 'any(.args.name == "%n\\x1b[2J\\xff\"\\")'

    # In blocks of 1 KiB. The driver's own files are smaller, once its cache has the kernels.
    "$subject" work threads
    # shellcheck disable=SC2016 # for the inner shell
    run 0 "$clferry" trace -o t.json bash -c 'ulimit -f 1100 && exec "$0" "$@"' "$subject" work \
        threads threads threads threads
    has "$commands | length > 5000"
    says err 'The record of 1 process ends early'

    for seed in $(seq 20); do
        # shellcheck disable=SC2016 # for the inner shell
        run 0 "$clferry" trace -o t.json bash -c '"$0" work; RANDOM=$1
            for _ in 1 2 3; do
                printf "\\x$((RANDOM % 99))" | dd of="$(echo "$CLFERRY_TRACE_RUN"/spool*)" bs=1 \
                    seek=$((RANDOM % 6000)) conv=notrunc status=none
            done' "$subject" "$seed"
        has 'type == "array"'
    done
    ;;
boost)
    boost=("$clferry" boost --summary --path staged)
    run 0 "${boost[@]}" "$clferry" trace -o t.json "$subject" work
    says err ' staged'
    has "${commands}[0] | .name == \"upload\" and .args.bytes == 4194304"
    traced 0 "${boost[@]}" "$subject" work
    says err ' staged'

    export OPENCL_LAYERS=$4 CLFERRY_CACHE=$scratch/cache
    run 0 "$clferry" probe --device pocl --only transfers --seconds 0.1
    traced 0 "$subject" uploads
    says err "\`clferry boost\` would save about"
    run 0 "$clferry" boost --path staged "$clferry" trace -o t.json "$subject" work
    says err 'Neither boost nor the library'
    # Boost leaves this driver's creations alone.
    traced 0 "$subject" creations
    says err 'Neither boost nor the library'
    ;;
creations)
    export CLFERRY_CACHE=$scratch/cache
    traced 0 "$subject" creations
    says err "After \`clferry probe\`"
    run 0 "$clferry" probe --device gpu --only transfers --seconds 0.1
    traced 0 "$subject" creations
    says err "\`clferry boost\` would save about"
    ;;
*) exit 2 ;;
esac
