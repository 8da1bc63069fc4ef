#!/usr/bin/env bash
# The verdict is true, and the program unharmed, where a process cannot keep its journal.
# usage: hardships.sh CLFERRY SUBJECT limits|user ATTACH_LIBRARY
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"
cp "$4" tool/libclferry-attach.so
printf 'version: 1\nrule: unordered-*\n' >quiet.supp

# found SCRIPT [OPTION...]: the script runs the subject, as $1, and it has one error.
found() {
    run 66 "$clferry" check --json r.json "${@:2}" sh -c "$1; true" - "$subject"
    occurs "${printed:-1}" 'error[unordered-commands]' "${printed_in:-$scratch/err}"
    satisfies r.json '[.findings[].rule] == ["unordered-commands"] and .commands_checked > 0'
}

whole() {
    satisfies r.json '.limits == [] and .processes_unfollowed == 0 and .findings[0].count == 1000'
}

unfollowed() {
    says err "; $1 not followed"
    satisfies r.json ".limits == [\"processes-unfollowed\"] and .processes_unfollowed == ${1% *}"
}

if [ "$3" = user ]; then
    if [ "$(id -u)" != 0 ]; then
        echo 'skipped: only root can change user'
        exit 77
    fi
    found '"$1" nobody repeat'
    whole
    printed=2 found '"$1" call nobody fork repeat'
    printed_in=log found '"$1" nobody repeat' --log-file log
    run 0 "$clferry" check --suppressions quiet.supp --on-error halt "$subject" nobody repeat
    lacks err 'error['
    says err '1000 suppressed'
    needs setpriv
    run 0 "$clferry" check --json r.json sh -c \
        '"$1" call; setpriv --reuid=65534 --regid=65534 --clear-groups true' - "$subject"
    unfollowed '1 process'
    exit
fi

found 'ulimit -f 10000; "$1" repeat'
whole
found 'ulimit -f 10000; "$1" repeat 2>own'
[ ! -s own ] || fail "a finding went into the program's own file"
found 'ulimit -f 10000; "$1" error signal 9'
unfollowed '1 process'
run 66 "$clferry" check --json r.json sh -c 'ulimit -f 10000; "$1" flood error' - "$subject"
satisfies r.json '(.findings | length) == 1001 and .unlisted.note == 1048'

# Neither a log nor standard error raises SIGXFSZ.
printed_in=log found 'ulimit -f 0; "$1" repeat || exit' --log-file log
satisfies r.json '.program.exit_status == 0'
found 'ulimit -f 0; "$1" repeat || exit'
satisfies r.json '.program.exit_status == 0'
run 0 sh -c 'ulimit -f 0; exec "$1" error' - "$subject"

found 'rm -r "$CLFERRY_CHECK_RUN"; "$1" repeat'
whole
found '"$1" repeat; rm -r "$CLFERRY_CHECK_RUN"'
whole
found '"$1" repeat; truncate -s 200 "$CLFERRY_CHECK_RUN"/journal-*'
TMPDIR=$scratch/absent found '"$1" repeat'
whole

# A changed environment
found '"$1" clearenv repeat'
whole
found 'ulimit -f 10000; env -u CLFERRY_CHECK_RUN -u CLFERRY_CHECK_NOTICES "$1" repeat'
whole
run 0 "$clferry" check --suppressions quiet.supp "$subject" clearenv error
run 0 "$clferry" check --json r.json sh -c '"$1" call; env -i true; env -i ./absent; env -i true' \
    - "$subject"
unfollowed '2 processes'
run 67 "$clferry" check --json r.json env -i true
unfollowed '1 process'

# Descriptors
found '"$1" exhaust repeat'
whole
found 'ulimit -f 10000; "$1" exhaust repeat'
whole
printed_in=log found '"$1" exhaust repeat' --log-file log
printed=2 found '"$1" call exhaust fork repeat'
satisfies r.json '.processes_checked == 2 and .findings[0].count == 2000'
found '"$1" call close stderr own repeat'
whole
[ ! -s own ] || fail "a finding went into the program's own file"
run 0 "$subject" call stderr own error
[ ! -s own ] || fail "a plain layer wrote into the program's own file"
run 0 "$subject" descriptors
mv out alone
run 66 "$clferry" check --log-file log --json r.json "$subject" error descriptors
cmp out alone || fail 'the program has other descriptors under the checker'
status=0
"$clferry" check --json r.json "$subject" error descriptors >out 2>&- <&- || status=$?
[ "$status" = 66 ] || fail "the status is $status without standard streams"
satisfies r.json '.findings | length == 1'
[[ $(cat out) == '1 '* && $(cat out) != *' 2 '* ]] || fail 'a closed stream was opened'
