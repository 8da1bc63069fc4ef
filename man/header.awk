# Makes the page `name`(3) from a public header. Its opening comment becomes the description, and
# each declaration an entry with the comment above it. Each function and macro that takes arguments
# gets a page in `directory` that leads here.

function end_entry() {
    if (code != "")
        entries = entries ".PP\n.nf\n.ft B\n" code ".ft R\n.fi\n" \
            (comment == "" ? "" : ".RS 4\n" comment ".RE\n")
    if (code != "")
        comment = ""
    code = ""
}

# A line of a comment, which may be an item of a list or an indented example.
function comment_line(line) {
    sub(/^(\/\*| \*) ?/, "", line)
    sub(/ ?\*?\/$/, "", line)
    if (line == "")
        return $0 == " *" ? ".PP\n" : ""
    if (line ~ /^    /)
        return ".nf\n" literal(line) "\n.fi\n"
    if (sub(/^- /, "", line))
        return ".IP \\(bu 2\n" prose(line) "\n"
    sub(/^ +/, "", line)
    return prose(line) "\n"
}

function add_alias(line,    file) {
    if (!match(line, /(ferry_[a-z_]+|FERRY_[A-Z_]+)\(/))
        return
    file = directory "/" substr(line, RSTART, RLENGTH - 1) ".3"
    print ".so man3/" name ".3" > file
    close(file)
}

/^\/\*/ { end_entry(); in_comment = 1 }
in_comment {
    if (seen_opening)
        comment = comment comment_line($0)
    else
        description = description comment_line($0)
    if (/\*\/$/) {
        in_comment = 0
        seen_opening = 1
    }
    next
}
/^#ifdef __cplusplus/, /^#endif/ { next }
/^#if defined\(__OPENCL/, /^#else/ { next }
/^\{/, /^\}/ { next }
/^$/ { end_entry(); next }
/^\/\// || /__attribute__\(\([vw]/ || (/^#/ && !/^#define FERRY_/) { next }
{
    if (/^(FERRY_API|static inline|#define|ferry_)/)
        add_alias($0)
    # Continuation lines stay aligned with what is left of the first.
    if (match($0, /^FERRY_API (FERRY_MUST_CHECK )?/))
        removed = RLENGTH
    else if (!/^ / || code == "")
        removed = 0
    line = substr($0, removed + 1)
    sub(/ +\\$/, " \\", line)
    code = code literal(line (/^static inline/ ? ";" : "")) "\n"
}

END {
    end_entry()
    heading(name, 3, summary)
    print ".SH SYNOPSIS\n.B #include <clferry.h>\n.PP\nCompile and link with"
    print prose("`pkg-config --cflags --libs clferry`.")
    gsub(/\.fi\n\.nf\n/, "", description)
    gsub(/\.PP\n\.IP/, ".IP", description)
    printf ".SH DESCRIPTION\n%s.SH INTERFACE\n%s", description, substr(entries, 5)
    see_also(name)
}
