#!/usr/bin/env bash
# The manual pages are well formed, and have every option, variable and function.
# usage: manual.sh BUILD_DIRECTORY
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
need mandoc
build=$1
cd "$build/share/man" || exit

show() {
    mandoc -T ascii -O width=400 "$1" | sed 's/.\x08//g'
}

# The pages have no date, so that builds can be reproduced.
mapfile -t pages < <(grep -L '^\.so' man1/* man3/*)
mandoc -T lint -W warning "${pages[@]}" | grep -v 'missing date' >"$scratch/out" || true
[ ! -s "$scratch/out" ] || fail 'mandoc finds fault'

for command in $(commands_of "$build/clferry"); do
    run 0 show "man1/clferry-$command.1"
    says out "EXAMPLES"
    for flag in $(flags_of "$build/clferry" "$command"); do
        grep -qE -- "^ +(-., )?$flag( |$)" "$scratch/out" || fail "clferry-$command.1 lacks $flag"
    done
done

run 0 show man1/clferry.1
for word in $("$build/clferry" settings | grep -oE 'CLFERRY_[A-Z_]+'); do
    says out "$word"
done

for function in $(nm -D --defined-only "$build/libclferry.so" | grep -oE 'ferry_[a-z_]+'); do
    run 0 show "man3/$function.3"
    says out "$function("
done
run 0 show man3/ferry_link_tune.3
says out 'Measures the paths now'
