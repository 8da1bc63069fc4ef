# Completion of clferry for fish.
function __clferry_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end

# Prints the program and its arguments so far, or fails. Takes the options that have a value.
function __clferry_program
    set -l words (commandline -opc)
    set -e words[1..2]
    while string match -q -- '-*' "$words[1]"
        set -l option $words[1]
        set -e words[1]
        test $option = --; and break
        contains -- $option $argv; and set -e words[1]
    end
    set -q words[1]; and string escape -- $words
end

function __clferry_complete_program
    set -l words (__clferry_program $argv) (commandline -ct)
    complete -C"$words"
end

complete -c clferry -f
complete -c clferry -n __fish_use_subcommand -l help -d 'list the commands'
complete -c clferry -n __fish_use_subcommand -l version -d 'print the version'
