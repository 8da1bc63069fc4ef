# shellcheck shell=bash
# For scripts that take CLFERRY BUILDER. Their kernels read a write-only buffer where READS is 1,
# which only their source can show, and compute a value that tells which source ran.
# shellcheck source=tests/check/cases/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../cases/common.sh"
clferry=$1 builder=$2
cd "$scratch" || exit
export CLFERRY_CACHE=$scratch/cache

status=0
"$builder" >out 2>err || status=$?
[ "$status" != 77 ] || skip_all "the platform ${CASE_PLATFORM:-Portable}"

cat >k.cl <<'END'
kernel void k(global int *a)
{
#if READS
    a[get_global_id(0)] += \
        VALUE;
#else
    a[get_global_id(0)] = VALUE;
#endif
}
END
cat - k.cl >including.cl <<<'#include "dir/choice.h"'

# finds ACTS...: the builder's results are right, and the checker knows that the kernel reads.
finds() {
    run 66 "$clferry" check --json r.json "$builder" "$@"
    [ ! -s out ] || fail "$*: a wrong result"
    jq -e '[.findings[] | select(.severity != "note") | .rule] == ["kernel-reads-write-only"]
        and (.limits | index("kernels-no-source") | not)' r.json >/dev/null || fail "$*: the report"
}

# is_silent ACTS...: the results are right, and there is no finding.
is_silent() {
    run 0 "$clferry" check --warnings-as-errors --json r.json "$builder" "$@"
}

platform_is() {
    [ "${CASE_PLATFORM:-Portable}" = "$1" ]
}
