# Prints what zsh offers for a line. It completes only on a terminal, so this types at one.
# usage: zsh complete.zsh FUNCTIONS_DIRECTORY LINE
zmodload zsh/zpty
export functions_directory=$1 found=$HOME/found
: >$found
cat >$HOME/setup <<'END'
fpath=($functions_directory $fpath)
autoload compinit
compinit -u
compadd() {
    local -a matches
    if (( ! ${@[(I)-[ODA]]} )); then
        builtin compadd -O matches "$@"
        print -rl -- $matches >>$found
    fi
    builtin compadd "$@"
}
finish() { exit }
comppostfuncs=(finish)
END
TERM=xterm zpty shell zsh -f -i
zpty -w shell 'source $HOME/setup; PS1=re""ady'
zpty -r shell output '*ready*'
zpty -w -n shell "$2"$'\t'
zpty -r shell >/dev/null
cat $found
