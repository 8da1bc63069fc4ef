#!/usr/bin/env bash
# Exit codes, signals, processes, output files and the environment of `clferry check`.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"

run 0 "$clferry" check -- "$subject" call
run 3 "$clferry" check "$subject" warning exit 3
run 66 "$clferry" check "$subject" error exit 3
run 67 "$clferry" check --json r.json true --json
says err 'no OpenCL call was seen'
satisfies r.json '.commands_checked == 0 and .findings == []'
run 1 "$clferry" check false
run 0 bash -c 'trap "" CHLD; exec "$@"' - "$clferry" check "$subject" call

# Refusals
echo precious >kept.json
run 2 "$clferry" check
says err 'no program'
run 2 "$clferry" check --jason r.json true
run 2 "$clferry" check --json a --json b true
run 2 "$clferry" check --on-error stop true
says err '--on-error is "stop"; expected continue|halt|trap'
CLFERRY_CHECK_SAMPLING=2 run 2 "$clferry" check true
says err 'CLFERRY_CHECK_SAMPLING is "2"'
for flag in --json --sarif --log-file --write-suppressions; do
    run 2 "$clferry" check "$flag" nowhere/file "$subject" say ran
    says err 'nowhere/file: No such file or directory'
    lacks out ran
done
run 2 "$clferry" check --json same --sarif ./same true
says err 'both name'
run 2 "$clferry" check --dump-kernel '*' --dump-dir kept.json true
says err 'Not a directory'
run 127 "$clferry" check --json kept.json --sarif new.sarif ./absent
says err 'cannot run ./absent: No such file or directory'
[ "$(cat kept.json)" = precious ] || fail 'a refusal emptied a file'
[ ! -e new.sarif ] || fail 'a refusal left a file'
run 126 "$clferry" check ./kept.json
run 1 "$clferry" check --json /dev/full "$subject" call
says err 'cannot write /dev/full: No space left'
mkdir alone
cp "$clferry" alone
run 2 alone/clferry check true
says err 'libclferry-check.so is neither in'

# The report outlives the program
run 66 "$clferry" check --json r.json "$subject" repeat signal 9
satisfies r.json '.program.signal == 9 and .findings[0].count == 1000'
run 137 "$clferry" check --json r.json "$subject" warning signal 9
satisfies r.json '.findings | length == 1'
run 66 "$clferry" check --on-error halt "$subject" warning say before error say after
says out before
lacks out after
occurs 1 'clferry: checked'
run 66 "$clferry" check --on-error trap --json r.json "$subject" error say after
satisfies r.json '.program.signal == 5'

mkfifo pipe
"$clferry" check --json r.json "$subject" warning pause >pipe 2>err &
read -r _ <pipe
says err 'warning['
[ "$(stat -c %a tmp/clferry-*)" = 700 ] || fail 'the directory of the run is not private'
kill -TERM $!
run 143 wait $!
satisfies r.json '.program.signal == 15 and (.findings | length) == 1'

# Nobody reads the standard error any more.
exec {reader}<>pipe
exec {writer}>pipe
exec {reader}<&-
"$clferry" check --json r.json "$subject" warning 2>&"$writer" || fail 'a closed pipe ended the run'
satisfies r.json '.program.exit_status == 0'

# Several processes
run 66 "$clferry" check --json r.json "$subject" warning fork error
satisfies r.json '.processes_checked == 2 and .commands_checked == 3 and [.findings[].count] == [2, 1]'
run 66 "$clferry" check --json r.json sh -c '"$1" error 2>own; "$1" error 2>&-; true' - "$subject"
[ ! -s own ] || fail "a finding went into the program's own file"
occurs 1 'error[unordered-commands]'
says err 'in 2 processes: 1 error (seen 2 times)'

# Logs
echo old >all.log
run 66 "$clferry" check --log-file all.log "$subject" chdir / fork error
lacks err 'error['
says err 'clferry: checked'
occurs 2 'error[' all.log
occurs 1 'clferry: checked' all.log
occurs 0 old all.log
mkdir '100%p'
(cd '100%p' && run 66 "$clferry" check --log-file %p%%.log --json %p.json "$subject" call fork error)
logs=('100%p'/[0-9]*%.log)
[ ${#logs[@]} = 2 ] || fail "not a log for each process: ${logs[*]}"
occurs 1 'error[' "${logs[0]}"
occurs 1 'clferry: checked' "${logs[1]}"
satisfies '100%p'/[0-9]*.json '.processes_checked == 2'
run 0 "$clferry" check --json /dev/stdout "$subject" call say first
[ "$(head -n 2 out)" = $'first\n{' ] || fail "the report replaced the program's output"

# The environment
OPENCL_LAYERS=/old/libclferry-check.so:/theirs.so ASAN_OPTIONS=exitcode=9 \
    run 67 "$clferry" check --no-watch --no-sampling --no-watchpoints --dump-kernel 'k*' env
says out "OPENCL_LAYERS=/theirs.so:$scratch/tool/libclferry-check.so"
says out "CLFERRY_LAYERS=/theirs.so:$scratch/tool/libclferry-check.so"
says out 'ASAN_OPTIONS=verify_asan_link_order=0:exitcode=9'
says out 'CLFERRY_CHECK_WATCH=off'
says out 'CLFERRY_CHECK_SAMPLING=off'
says out 'CLFERRY_CHECK_WATCHPOINTS=off'
says out "CLFERRY_CHECK_DUMP_DIR=$scratch/clferry-dump"
ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 run 67 "$clferry" check env
says out "LD_PRELOAD=$scratch/tool/libclferry-shim.so:$scratch/tool/libclferry-attach.so:libm.so.6"
cp -r tool 'my tools:2'
run 67 'my tools:2/clferry' check cat /proc/self/maps
says out 'my tools:2/libclferry-shim.so'
says out 'my tools:2/libclferry-attach.so'

[ -z "$(ls tmp)" ] || fail 'a run left its directory behind'
