# Reads the output of `clferry [COMMAND] --help` and prints it as rows with tabs between fields:
#
#   usage    TEXT                  one way to call it
#   text     TEXT                  a line of prose; an empty one ends a paragraph
#   command  NAME  SUMMARY
#   option   LONG  SHORT  ARGUMENT  MEANING     with "-" for what it lacks
#   example  TEXT

function flush_row() {
    if (row != "")
        print row
    row = ""
}

function trimmed(text) {
    sub(/^ +/, "", text)
    return text
}

function start_option(line,    short, words, count, meaning) {
    short = "-"
    if (line ~ /^-[^-], /) {
        short = substr(line, 2, 1)
        line = substr(line, 5)
    }
    if (match(line, /  +/)) {
        meaning = substr(line, RSTART + RLENGTH)
        line = substr(line, 1, RSTART - 1)
    }
    count = split(line, words, " ")
    if (count > 2) {
        print "help.awk: two spaces must come before the meaning: " line > "/dev/stderr"
        exit 1
    }
    row = "option\t" substr(words[1], 3) "\t" short "\t" (count == 2 ? words[2] : "-") "\t" meaning
}

/^$/ { flush_row(); section = ""; print "text\t"; next }
/^usage: / { section = "usage"; row = "usage\t" substr($0, 8); next }
/^(commands|examples|options):$/ { section = $0; next }
section == "usage" && $1 == "clferry" { flush_row(); row = "usage\t" trimmed($0); next }
section == "commands:" { name = $1; $1 = ""; print "command\t" name "\t" trimmed($0); next }
section == "examples:" { print "example\t" trimmed($0); next }
/^ +(-[^-], )?--[a-z]/ { flush_row(); start_option(trimmed($0)); next }
/^ / && row != "" { row = row (row ~ /\t$/ ? "" : " ") trimmed($0); next }
{ flush_row(); print "text\t" $0 }
END { flush_row() }
