# Writes each block of a Markdown page that is fenced as `language` to a file of its own, named
# `prefix`, its line and ".c". Directives and function definitions stay at file scope, and the rest
# becomes the body of a function. Errors name the page's own lines.

function write_block(    i, file, top, body, in_function, line) {
    for (i = 1; i <= count; i++) {
        if (lines[i] ~ /^[A-Za-z_].*\(/ && opens_body(i))
            in_function = 1
        line = "#line " (first + i) " \"" FILENAME "\"\n" lines[i] "\n"
        if (in_function || lines[i] ~ /^(#|typedef .*;$)/)
            top = top line
        else
            body = body line
        if (lines[i] ~ /^}/)
            in_function = 0
    }
    file = prefix first ".c"
    printf "%sint snippet(void)\n{\n%sreturn 0;\n}\n", top, body > file
    close(file)
}

# Whether the lines from `i` on lead to a brace alone in the first column, as a function's head does.
function opens_body(i) {
    for (i++; i <= count && lines[i] ~ /^ / && lines[i - 1] !~ /[;{]$/; i++)
        continue
    return i <= count && lines[i] == "{" && lines[i - 1] ~ /\)$/
}

/^ *```/ {
    if (wanted)
        write_block()
    fenced = !fenced
    wanted = fenced && $1 == "```" language
    indent = index($0, "`")
    first = FNR
    count = 0
    next
}
wanted { lines[++count] = substr($0, indent) }
