# What the generators of manual pages share.

# Text that roff takes literally.
function literal(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text ~ /^\./ ? "\\&" text : text
}

# The same, with what stands between backquotes in bold.
function prose(text) {
    text = literal(text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return text
}

function heading(name, section, summary) {
    printf ".TH %s %s \"\" \"clferry %s\"\n.nh\n.ad l\n", toupper(name), section, version
    printf ".SH NAME\n%s \\- %s\n", literal(name), prose(summary)
}

# The pages in `related`, such as "a(1) b(3)", but for this one.
function see_also(name,    pages, count, i, list) {
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++) {
        if (index(pages[i], name "(") == 1)
            continue
        sub(/\(/, "\\fR(", pages[i])
        list = list (list == "" ? "" : ",\n") "\\fB" pages[i]
    }
    print ".SH SEE ALSO\n" list
}
