#!/usr/bin/env bash
# usage: fail_on_race.sh COMMAND...
# Fails if ThreadSanitizer reports anything in any of the command's processes. Their exit status
# would not tell, since the checker's for an error is the sanitizer's too.
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../../support/script.sh"

export TSAN_OPTIONS="${TSAN_OPTIONS-} ignore_noninstrumented_modules=1 log_path=$scratch/race"
status=0
OCL_ICD_VENDORS=pocl.icd "$@" || status=$?
if compgen -G "$scratch/race.*" >/dev/null; then
    cat "$scratch"/race.* >"$scratch/err"
    fail 'ThreadSanitizer reported:'
fi
exit "$status"
