#!/usr/bin/env bash
# usage: lock_names.sh SOURCE_DIRECTORY
# Clang checks who has the lock. This checks that a function which gives it up says so in its name.
set -euo pipefail
cd "${1:?the directory of the checker}"
mapfile -t files < <(find core detect intercept -name '*.h' | sort; find core detect intercept -name '*.c' | sort)
awk '
    function complain(text) { print FILENAME ":" FNR ": " name " " text; wrong = 1 }
    /^[A-Za-z_].*[a-z_]\(/ && match($0, /[a-z_0-9]+\(/) {
        name = substr($0, RSTART, RLENGTH - 1)
        if (/static /) delete locked[name]
        if (/CK_LOCKED/ || previous ~ /^CK_LOCKED[^(]*$/) locked[name] = ++count
        if (/^CK_GIVES_UP_LOCK/ && name !~ /_unlock$/) complain("returns without the lock")
    }
    /^}/ { name = "" }
    /^ / && /(ck_unlock|_unlocking|CK_TELL_UNLOCKING)\(/ && (name in locked) && name !~ /_unlocking$/ {
        complain("gives up the lock")
    }
    { previous = $0 }
    END { print count " functions need the lock"; exit wrong || !count }
' "${files[@]}"
