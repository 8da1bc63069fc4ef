# Makes the page `name`(1) from the rows that src/cli/command.h describes.

BEGIN { FS = "\t" }

$1 == "usage" { synopsis = synopsis (synopsis == "" ? "" : ".br\n") literal($2) "\n" }
$1 == "text" && $2 == "" { gap = description != "" }
$1 == "text" && $2 != "" { description = description (gap ? ".PP\n" : "") prose($2) "\n"; gap = 0 }
$1 == "command" { commands = commands ".TP\n.B " $2 "\n" prose($3) "\n" }
$1 == "example" { examples = examples literal($2) "\n" }
$1 == "option" {
    options = options ".TP\n" ($3 == "-" ? "" : "\\fB\\-" $3 "\\fR, ") "\\fB" literal("--" $2) "\\fR"
    options = options ($4 == "-" ? "" : " \\fI" literal($4) "\\fR") "\n" prose($5) "\n"
}
$1 == "variable" {
    variables = variables ".TP\n.B " $2 "\n" prose($4) ". Default: " prose($3) ".\n"
}

function section(title, body) {
    if (body != "")
        printf ".SH %s\n%s", title, body
}

END {
    heading(name, 1, summary)
    section("SYNOPSIS", synopsis)
    section("DESCRIPTION", description)
    section("COMMANDS", commands)
    section("OPTIONS", options)
    section("ENVIRONMENT", variables)
    section("EXAMPLES", ".nf\n" examples ".fi\n")
    see_also(name)
}
