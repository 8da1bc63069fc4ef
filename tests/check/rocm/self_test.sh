#!/usr/bin/env bash
# usage: self_test.sh STAND_IN PROTECT
# The stand-in notices when registered memory loses access, and only then.
here=$(dirname "$0")
# shellcheck source=tests/support/script.sh
. "$here/../../support/script.sh"
protect=("$here/with_rocm.sh" "$1" "$2")

"${protect[@]}" unused none
for memory in staging allocated svm storage transferred; do
    run 0 "${protect[@]}" $memory none
    for way in libc raw; do
        run 1 "${protect[@]}" $memory $way
        says out 'ROCm would hang: access is being taken'
    done
done
run 1 "${protect[@]}" protected-first none
says out 'ROCm would hang: the device lacks access'
run 0 "${protect[@]}" unused raw
run 0 "${protect[@]}" remapped raw
