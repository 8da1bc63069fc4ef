#!/usr/bin/env bash
# usage: score.sh CLFERRY PROGRAM_DIRECTORY [PATTERN [CHECK_OPTION...]]
#
# Scores `clferry check` on the cases whose names match the shell pattern. A bug is caught when an
# error or warning has a rule that fits the case's kind and a frame on one of its BUG lines; one
# inside a kernel also needs a frame on a line marked KERNEL BUG. A legal run is clean when it exits
# 0, was really checked, and has no error or warning. A case may be skipped only where CASE_PLATFORM
# picks a platform other than the default.
#
# With CASE_PERCENT none is skipped, and it is enough to catch the core_ bugs and that share of the
# others.
here=$(dirname "$0")
# shellcheck source=tests/check/cases/common.sh
. "$here/common.sh"
clferry=${1:?the path of clferry} programs=${2:?the directory of the built cases} pattern=${3:-*}
options=("${@:4}")

declare -A rules_of_kind=(
    ['access-flags']='kernel-writes-read-only|kernel-reads-write-only'
    ['access-in-flight']='read-dest-in-flight|write-source-in-flight|callback-order-assumed'
    ['bad-kernel-arg']='image-arg-alias|arg-released-before-enqueue|stale-handle'
    ['command-race']='unordered-commands|unordered-same-object|subbuffer-alias-race|unmap-unordered'
    ['freed-in-flight']='read-dest-in-flight|write-source-in-flight'
    ['host-ptr-aliased']='hostptr-overlap'
    ['host-ptr-freed']='hostptr-freed-early'
    ['host-ptr-unmapped']='hostptr-stale-read|hostptr-lost-write'
    ['host-too-small']='hostptr-too-small|transfer-ptr-too-small|handle-as-pointer'
    ['map-not-complete']='map-used-early'
    ['map-out-of-bounds']='map-out-of-range'
    ['svm-freed']='svm-free-in-flight'
    ['svm-race']='svm-race|svm-atomics-flag-missing|svm-atomics-wrong'
    ['svm-undeclared']='svm-indirect-undeclared'
    ['svm-unmapped']='svm-coarse-unmapped-access'
    ['unbalanced-map']='released-while-mapped|unmap-unknown-pointer'
    ['uninitialised-read']='undefined-contents-used|kernel-uninitialised'
    ['use-after-unmap']='use-after-unmap'
    ['use-while-mapped']='use-while-write-mapped|write-while-read-mapped|svm-use-while-mapped'
    ['write-to-read-map']='write-through-read-map'
)
rules_of_kind['bad-kernel-arg']+='|kernel-arg-thread-race|kernel-set-enqueue-race'
for rule in kernel-{out-of-bounds,image-out-of-bounds,misaligned,local-race,global-race} \
    kernel-{barrier-divergence,uninitialised}; do
    rules_of_kind[$rule]=$rule
done

check() {
    attempt "$clferry" check --json "$report" "${options[@]}" -- "$programs/$1" "$2"
}

others=0 missed=0
for source in "$here"/*_*.c; do
    name=$(basename "$source" .c)
    # shellcheck disable=SC2053 # a pattern is meant
    [[ $name == $pattern ]] || continue
    check "$name" fixed
    if [ -n "${CASE_PLATFORM-}" ] && [ -z "${CASE_PERCENT-}" ] && was_skipped "$name"; then
        continue
    fi
    judge "$name fixed" legal - "$source" 0
    kind=$(sed -n 's|^// kind: ||p' "$source")
    [ "$kind" != none ] || continue
    check "$name" bug
    failed_before=$failed
    judge "$name bug" 'error|warning' "${rules_of_kind[$kind]}" "$source" 0
    # A hang is never just a miss.
    if [[ -n ${CASE_PERCENT-} && $name != core_* && $status != 124 ]]; then
        others=$((others + 1)) missed=$((missed + failed - failed_before)) failed=$failed_before
    fi
done
if [ "$others" != 0 ]; then
    echo "caught $((others - missed)) of $others bugs beyond the core ones"
    [ $((100 * (others - missed))) -ge $((CASE_PERCENT * others)) ] ||
        tally 'the share of bugs caught' "under $CASE_PERCENT%"
fi
conclude
