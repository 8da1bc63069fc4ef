# shellcheck shell=bash
# For scripts that take CLFERRY SUBJECT. Leaves them in a scratch directory, with a copy of the
# tool whose three libraries are empty: the subject brings its own reporter.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../../support/script.sh"

needs() {
    command -v "$1" >/dev/null || {
        echo "skipped: this needs $1"
        exit 77
    }
}

lacks() {
    ! grep -qF -- "$2" "$scratch/$1" || fail "std$1 has: $2"
}

# occurs COUNT TEXT [FILE]
occurs() {
    [ "$(grep -cF -- "$2" "${3:-$scratch/err}")" = "$1" ] || fail "not $1 times: $2"
}

# satisfies FILE JQ_CONDITION
satisfies() {
    jq -e "$2" "$1" >/dev/null || fail "$1 does not satisfy: $2"
}

# line LABEL: its number in subject.c
line() {
    grep -n "/\* line: $1 \*/" "$here/subject.c" | cut -d : -f 1
}

needs jq
cd "$scratch" || exit
mkdir tool tmp
export TMPDIR=$scratch/tmp
clferry=$scratch/tool/clferry
cp "$1" "$clferry"
cc -shared -x c /dev/null -o tool/libclferry-check.so
cp tool/libclferry-check.so tool/libclferry-shim.so
cp tool/libclferry-check.so tool/libclferry-attach.so
# shellcheck disable=SC2034 # for the scripts that include this one
subject=$2
ulimit -c 0
