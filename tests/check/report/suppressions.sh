#!/usr/bin/env bash
# Reading, matching and writing suppressions.
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"

# with STATUS TEXT ACTS...
with() {
    printf '%b' "$2" >s.supp
    run "$1" "$clferry" check --suppressions s.supp --json r.json "$subject" "${@:3}"
}

rule='version: 1\nrule: unordered-commands\n'
for condition in '' 'function: race' 'function: enq*' 'file: subject.c' 'file: report/sub*.c' \
    'module: report_subject' 'kernel: sc?le' 'function: race\nfunction: main\nkernel: scale'; do
    with 0 "$rule$condition" repeat
    lacks err 'error['
    says err '0 errors, 0 warnings, 0 notes, 1000 suppressed'
done
satisfies r.json '.suppressed == 1000 and .findings == []'
for condition in 'function: rac' 'function: RACE' 'file: ject.c' 'module: subject.c' \
    'kernel: other' 'kernel: other\nfunction: race' 'function: race\nkernel: other'; do
    with 66 "$rule$condition" error
done
with 66 'version: 1\nrule: svm-*\n' error
with 0 'version: 1\nrule: svm-*\nrule: *\nfunction: race\nrule: svm-race' error warning
says err 'warning['
with 0 '\xef\xbb\xbf# ours\r\n\r\n Version : 1\r\n\tRULE:Unordered-Commands  # known\r\n\r\nFile:  subject.c \r\n' error
with 0 '# ours\rversion: 1\r\rrule: unordered-commands # known\rfunction: race\r' error
with 0 "$rule"'\xc2\xa0function:\xc2\xa0race\xc2\xa0\xc2\xa0# pasted' error
with 66 'version: 1\rrule: unordered-commands # known\rfunction: other\r' error

# One site, of which only one kernel is suppressed
for name in first:4 second:2; do
    with 66 "${rule}kernel: ${name%:*}" kernels
    satisfies r.json ".suppressed == ${name#*:} and .findings[0].count == 6 - ${name#*:}"
done

refused() {
    with 2 "$1" say ran
    says err "s.supp$2"
    lacks out ran
}
refused '' ':1: the file ends before "version: 1"'
refused '\nrule: svm-race\n' ':2: expected "version: 1"'
refused 'version: 2\nnovelty\n' ':1: version 2 needs a later clferry'
refused 'version: one\n' ':1: the version is "one"'
refused 'version: 1\nfile: a.c\n' ':2: "file:" comes before any "rule:"'
refused "$rule\r\nfunction race\n" ':4: expected "KEY: PATTERN", not "function race"'
refused "${rule}line: 4\n" ':3: "line" is not one of'
refused "${rule}kernel: # none\n" ':3: "kernel:" has no value'
refused "${rule}rule: svm-rase\n" ':3: there is no rule "svm-rase"; did you mean svm-race?'
refused '\xff\xfev\0e\0' ': it has zero bytes, as UTF-16 does'
refused 'version: 1\r\rnovelty\r' ':3: expected "KEY: PATTERN"'
run 2 "$clferry" check --suppressions /dev/zero true
run 2 "$clferry" check --suppressions <(yes '#') true
says err 'larger than 16 MiB'
run 2 "$clferry" check --suppressions tmp true
says err 'Is a directory'
run 0 "$clferry" check --suppressions <(printf '%b' "$rule") "$subject" error

printf '%b' "$rule" >s.supp
CLFERRY_CHECK_SUPPRESSIONS=s.supp run 0 "$subject" error
says err '1 suppressed'
echo nonsense >>s.supp
CLFERRY_CHECK_SUPPRESSIONS=s.supp run 0 "$subject" error
says err 's.supp:3: '
says err '1 error'

# A file that a run wrote silences that run.
odd=$' a*[b]\\ #c\xff\n '
objcopy --strip-debug "$subject" no-lines
objcopy --strip-all "$subject" "$odd"
acts=(kernel "$odd" error kernels warning notes fault plugin)
for program in "$subject" ./no-lines "./$odd"; do
    run 66 "$clferry" check --write-suppressions w.supp "$program" "${acts[@]}"
    run 0 "$clferry" check --suppressions w.supp "$program" "${acts[@]}"
    says err '0 errors, 0 warnings, 0 notes, 18 suppressed'
done
run 66 "$clferry" check --suppressions w.supp "$subject" error

run 66 "$clferry" check --write-suppressions w.supp "$subject" error call error
occurs 1 'rule: ' w.supp
run 66 "$clferry" check --suppressions w.supp --write-suppressions w.supp "$subject" error fault
run 0 "$clferry" check --suppressions w.supp "$subject" error fault
