# shellcheck shell=bash
# What score.sh and ../rules/run.sh share: run one program under the checker and judge its report.
# shellcheck source=tests/support/script.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../support/script.sh"

report=$scratch/report.json
seconds=${CASE_SECONDS:-60}
passed=0 failed=0 skipped=0
# Scenarios about kernels without source load binaries, whose source a cache would give back.
export CLFERRY_CACHE=${CLFERRY_CACHE:-off}

skip_all() {
    echo "skipped: needs $1"
    exit 77
}

command -v jq >/dev/null || skip_all jq

# Starting Mesa's drivers takes a small program ten times as long as the rest of its run. So only
# the driver under test is offered, unless CASE_ALL_DRIVERS is set.
case ${CASE_ALL_DRIVERS:+all}${CASE_PLATFORM:-Portable} in
Portable) driver=pocl.icd ;;
rusticl) driver=rusticl.icd ;;
*) driver= ;;
esac
driver=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}/$driver
if [ -f "$driver" ]; then
    mkdir "$scratch/vendors"
    cp "$driver" "$scratch/vendors"
    export OCL_ICD_VENDORS=$scratch/vendors
fi

# attempt COMMAND...: sets $status. The braces keep the shell's word on a crash out of the output.
attempt() {
    rm -f "$report"
    status=0
    { timeout -k 5 "$seconds" "$@" </dev/null; } >"$scratch/out" 2>"$scratch/err" || status=$?
}

# tally NAME PROBLEM: an empty problem is a pass.
tally() {
    if [ -z "$2" ]; then
        passed=$((passed + 1))
        return
    fi
    failed=$((failed + 1))
    echo "FAILED  $1: $2"
    [ -z "${CASE_VERBOSE-}" ] || cat "$scratch/err"
}

# was_skipped NAME: true, and says so, if the last program lacked something.
was_skipped() {
    [ "$status" = 77 ] || return 1
    skipped=$((skipped + 1))
    echo "skipped $1: $(sed -n 's/^skipped: //p' "$scratch/err")"
}

# judge NAME SEVERITIES RULES SOURCE LINE: see judge.jq.
judge() {
    local problem
    if [ "$status" = 124 ]; then
        problem="still running after $seconds s"
    elif [ ! -s "$report" ]; then
        problem="exit $status and no report"
    else
        problem=$(jq -r --arg severities "$2" --arg rules "$3" --arg file "${4##*/}" \
            --rawfile source "$4" --argjson start "$5" --argjson status "$status" \
            -f "$(dirname "${BASH_SOURCE[0]}")/judge.jq" "$report" 2>&1) ||
            problem="unreadable report: $problem"
    fi
    tally "$1" "$problem"
}

conclude() {
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" = 0 ] || exit 1
    [ "$passed" != 0 ] || [ "$skipped" != 0 ] || {
        echo "nothing matches the pattern" >&2
        exit 2
    }
    [ "$passed" != 0 ] || exit 77
}
