# Draws the README's chart from the output of `clferry_bench link copy`:
#   awk -f bench/chart.awk docs/figures/h100.txt > docs/figures/h100.svg

function bar(name, colour) {
    speed = $0
    sub(/ GB\/s.*/, "", speed)
    sub(/.* /, "", speed)
    body = body sprintf("<text x=\"210\" y=\"%d\" text-anchor=\"end\">%s</text>\n", y + 13, name)
    body = body sprintf("<rect x=\"220\" y=\"%d\" width=\"%.0f\" height=\"17\" fill=\"%s\"/>\n",
                        y, speed * SCALE, colour)
    body = body sprintf("<text x=\"%.0f\" y=\"%d\">%s GB/s</text>\n", 226 + speed * SCALE, y + 13, speed)
    y += 22
}

BEGIN { SCALE = 6.5; PLAIN = "#999"; OURS = "#1a73b8"; y = 4 }

/^256 MiB/ {
    body = body sprintf("<text x=\"10\" y=\"%d\" font-weight=\"bold\">%s</text>\n", y + 22, $0)
    y += 30
}
/^  plain .* GB\/s +CPU/ { bar("Plain OpenCL", PLAIN) }
/^  library, malloc memory +[0-9.]+ GB\/s/ { bar("clferry, malloc memory", OURS) }
/^  library, pooled memory +[0-9.]+ GB\/s/ { bar("clferry, pinned memory", OURS) }
/^  ferry_copy +[0-9.]+ GB\/s/ { bar("clferry", OURS) }

END {
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"670\" height=\"%d\"", y + 10
    print " font-family=\"sans-serif\" font-size=\"13\">"
    print "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
    printf "%s</svg>\n", body
}
