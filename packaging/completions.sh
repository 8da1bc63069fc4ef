#!/usr/bin/env bash
# Writes completion for bash, zsh and fish from the tool's table of options.
# usage: completions.sh CLFERRY OUTPUT_DIRECTORY
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$0")
clferry=$1
output=$2

# rows KIND [COMMAND]: see src/cli/command.h.
rows() {
    "$clferry" --rows "${@:2}" | sed -n "s/^$1\t//p"
}

options() {
    rows option "$1"
    printf 'help\th\t-\tDescribe this command\n'
}

# What follows a command's options: PROGRAM, RULE or nothing.
operand() {
    rows operand "$1"
}

commands=$(rows command)
names=$(cut -f 1 <<<"$commands" | xargs)
rules=$("$clferry" explain | cut -d ' ' -f 1 | xargs)

for_bash() {
    local command long short argument
    echo '# Completion of clferry for bash.'
    printf '_clferry_describe() {\n    commands=%q\n    rules="%s"\n' "$names" "$rules"
    echo "    case \$1 in"
    for command in $names; do
        printf '    %s)\n        operand=%s\n' "$command" "$(operand "$command")"
        while IFS=$'\t' read -r long short argument _; do
            printf '        options[--%s]=%q\n' "$long" "$argument"
            [ "$short" = - ] || printf '        options[-%s]=%q\n' "$short" "$argument"
        done < <(options "$command")
        echo '        ;;'
    done
    printf '    esac\n}\n\n'
    tail -n +2 "$here/complete.bash"
}

# Text for between single quotes, in a specification for _arguments.
zsh_text() {
    sed "s/[]:[\\\\]/\\\\&/g; s/'/'\\\\''/g" <<<"$1"
}

zsh_options() {
    local long short argument meaning action
    while IFS=$'\t' read -r long short argument meaning; do
        case $argument in
        -) action= ;;
        FILE) action=:file:_files ;;
        DIRECTORY) action=':directory:_files -/' ;;
        *'|'*) action=":$long:(${argument//|/ })" ;;
        *) action=":${argument,,}: " ;;
        esac
        meaning=$(zsh_text "$meaning")
        printf "        '*--%s[%s]%s'\n" "$long${action:+=}" "$meaning" "$action"
        [ "$short" = - ] || printf "        '*-%s[%s]%s'\n" "$short${action:++}" "$meaning" "$action"
    done < <(options "$1")
    case $(operand "$1") in
    PROGRAM) echo "        '(-)1:program:{_command_names -e}' '*::arguments:_normal'" ;;
    RULE) echo "        '1:rule:($rules)'" ;;
    esac
}

for_zsh() {
    local command summary
    printf '#compdef clferry\nlocal -a known specs\nknown=(\n'
    while IFS=$'\t' read -r command summary; do
        printf "    '%s:%s'\n" "$command" "$(zsh_text "$summary")"
    done <<<"$commands"
    cat <<'END'
    '--help:list the commands' '--version:print the version')
if (( CURRENT == 2 )); then
    _describe command known
    return
fi
shift words
(( CURRENT-- ))
case $words[1] in
END
    for command in $names; do
        printf '%s)\n    specs=(\n%s)\n    ;;\n' "$command" "$(zsh_options "$command")"
    done
    printf '%s\n' 'esac' "_arguments -S : \$specs"
}

fish_text() {
    local text=${1//\\/\\\\}
    printf "'%s'" "${text//\'/\\\'}"
}

fish_options() {
    local long short argument meaning how valued when="__clferry_in $1"
    valued=$(options "$1" | awk -F '\t' '$3 != "-" { printf " --%s%s", $1, $2 == "-" ? "" : " -" $2 }')
    case $(operand "$1") in
    PROGRAM)
        echo "complete -c clferry -n '$when' -a '(__clferry_complete_program$valued)'"
        when+="; and not __clferry_program$valued >/dev/null"
        ;;
    RULE) echo "complete -c clferry -n '$when' -a '$rules'" ;;
    esac
    while IFS=$'\t' read -r long short argument meaning; do
        case $argument in
        -) how= ;;
        FILE) how=' -r -F' ;;
        DIRECTORY) how=" -x -a '(__fish_complete_directories)'" ;;
        *'|'*) how=" -x -a '${argument//|/ }'" ;;
        *) how=' -x' ;;
        esac
        [ "$short" = - ] || how+=" -s $short"
        echo "complete -c clferry -n '$when' -l $long$how -d $(fish_text "$meaning")"
    done < <(options "$1")
}

for_fish() {
    local command summary
    cat "$here/complete.fish"
    while IFS=$'\t' read -r command summary; do
        echo "complete -c clferry -n __fish_use_subcommand -a $command -d $(fish_text "$summary")"
        fish_options "$command"
    done <<<"$commands"
}

mkdir -p "$output"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
for_bash >"$output/bash-completion/completions/clferry"
for_zsh >"$output/zsh/site-functions/_clferry"
for_fish >"$output/fish/vendor_completions.d/clferry.fish"
