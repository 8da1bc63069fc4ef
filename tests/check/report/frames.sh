#!/usr/bin/env bash
# Which frames a finding shows, and which it blames.
# usage: frames.sh CLFERRY SUBJECT
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"

run 66 "$clferry" check "$subject" stubs
says err "  launched   through_stubs  subject.c:$(line stubs)   queue #2 (in hc_clFinish)"
says err "  fix: order subject.c:$(line stubs) after"

run 66 "$clferry" check --stack-depth 1 "$subject" error
lacks err ' from '
CLFERRY_CHECK_STACK_DEPTH=' All ' run 66 "$clferry" check "$subject" stubs
says err ' in clFinish  subject.c:'
says err ' in hc_clFinish  subject.c:'
for depth in 0 65 2x; do
    run 2 "$clferry" check --stack-depth $depth "$subject" error
    says err "--stack-depth is \"$depth\"; expected all, or a number from 1 to 64"
done

run 66 "$clferry" check --skip-frames ' enq*, race ,' "$subject" error
says err "  launched   main  subject.c:$(line main)   queue #2 (in race)"
run 66 "$clferry" check --skip-frames 'libreport_plugin.so' "$subject" plugin
says err '  enqueued   plugin  subject.c:'

# Both halves of this mistake lie within one call of a header of the system.
run 0 "$clferry" check "$subject" library
says err '  released   sort_in_library  sort.h:3'
says err '  mapped     sort_in_library  sort.h:2'

# Notes
run 0 "$clferry" check --json r.json "$subject" failures notes leaks
occurs 3 'note[call-failed]'
occurs 5 'note[poll-as-sync]'
occurs 2 'note[object-leaked]'
says err "note[object-leaked]: 12 events were never released, 9 of them created at subject.c:$(line leak)"
says err 'note[object-leaked]: 1 kernel was never released, created at subject.c:'
satisfies r.json '[.findings[] | select(.rule == "object-leaked").count] == [3, 9, 1]'
satisfies r.json '[.findings[] | select(.rule == "poll-as-sync")] | length == 8'
run 0 "$subject" leaks
occurs 2 'note[object-leaked]'
run 0 "$clferry" check --notes all "$subject" leaks
occurs 3 'note[object-leaked]'

# A written suppression silences neither another caller nor another kernel.
run 66 "$clferry" check --write-suppressions w.supp "$subject" error
run 0 "$clferry" check --suppressions w.supp "$subject" error
run 66 "$clferry" check --suppressions w.supp "$subject" kernel other error
run 66 "$clferry" check --write-suppressions w.supp "$subject" repeat
run 66 "$clferry" check --suppressions w.supp "$subject" error
