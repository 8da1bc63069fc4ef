#!/usr/bin/env bash
# Asks a shell itself what it would complete.
# usage: completion.sh BUILD_DIRECTORY bash|fish|zsh
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
build=$1
shell=$2
need "$shell"
export HOME=$scratch PATH=$build:$PATH
mkdir "$scratch/work" "$scratch/work/folder"
cd "$scratch/work" || exit
touch known.supp

by_bash() {
    # shellcheck source=/dev/null
    . "$build/share/bash-completion/completions/clferry"
    local line=${1//=/ = }
    read -ra COMP_WORDS <<<"$line"
    [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _clferry
    # What `complete -o default` does.
    [ ${#COMPREPLY[@]} -gt 0 ] || mapfile -t COMPREPLY < <(compgen -f -- "${COMP_WORDS[-1]}")
    printf '%s\n' "${COMPREPLY[@]}"
}

by_fish() {
    # shellcheck disable=SC2016 # fish expands them
    fish -c 'source $argv[1]; complete -C $argv[2]' \
        "$build/share/fish/vendor_completions.d/clferry.fish" "$1" | cut -f 1
}

by_zsh() {
    timeout 60 zsh -f "$here/complete.zsh" "$build/share/zsh/site-functions" "$1"
}

# offers LINE WORD...
offers() {
    local word
    run 0 "by_$shell" "$1"
    for word in "${@:2}"; do
        grep -qE -- "(^|=)${word}[=/]?$" "$scratch/out" || fail "\"$1\" does not offer $word"
    done
}

mapfile -t commands < <(commands_of clferry)
offers 'clferry ' "${commands[@]}"
for command in "${commands[@]}"; do
    mapfile -t flags < <(flags_of clferry "$command")
    offers "clferry $command --" --help "${flags[@]}"
done
offers 'clferry check --on-error ' continue halt trap
offers 'clferry check --no-watch --notes=a' all
offers 'clferry check --suppressions kn' known.supp
offers 'clferry check --dump-dir f' folder
offers 'clferry check --notes all mkdi' mkdir
offers 'clferry check -- cat kn' known.supp
offers 'clferry probe -d 0 --only t' transfers
offers 'clferry boost --path s' staged
offers 'clferry explain read-dest' read-dest-in-flight
offers 'clferry check cat --'
! grep -q -- --sarif "$scratch/out" || fail "the checker's options are offered to the program"
