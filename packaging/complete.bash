# shellcheck shell=bash
_clferry_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]#=}")
}

# Completes an option's value. Where nothing is offered, bash offers the names of files.
_clferry_value() {
    case $1 in
    FILE) ;;
    DIRECTORY) compopt -o filenames 2>/dev/null; _clferry_offer -d ;;
    *'|'*) _clferry_offer -W "${1//|/ }" ;;
    *) compopt +o default 2>/dev/null ;;
    esac
}

_clferry() {
    local commands rules operand='' at word ended=''
    local -A options=()
    COMPREPLY=()
    _clferry_describe "${COMP_WORDS[1]}"
    if ((COMP_CWORD == 1)); then
        _clferry_offer -W "$commands --help --version"
        return
    fi
    for ((at = 2; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        # What follows the program is the program's.
        [[ $word == -* && -z $ended ]] || return 0
        [[ $word != -- ]] || ended=yes
        [[ ${options[$word]:--} != - ]] || continue
        # Bash makes three words of --flag=value.
        [[ ${COMP_WORDS[++at]} != = ]] || ((at++))
        if ((at >= COMP_CWORD)); then
            _clferry_value "${options[$word]}"
            return 0
        fi
    done
    word=${COMP_WORDS[COMP_CWORD]}
    if [[ -z $ended && ($word == -* || -z $operand) ]]; then
        _clferry_offer -W "${!options[*]}"
    elif [[ $operand == RULE ]]; then
        _clferry_offer -W "$rules"
    elif [[ $word != */* ]]; then
        _clferry_offer -c
    fi
}

complete -o default -F _clferry clferry
