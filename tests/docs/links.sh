#!/usr/bin/env bash
# Every relative link in the manual leads to a file, and to a heading if it names one.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"
cd "$here/../.." || exit

prose() {
    awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"
}

# As GitHub makes them: lower case, no punctuation, hyphens for spaces, and repeats numbered.
anchors() {
    prose "$1" | sed -nE 's/\]\([^)]*\)//g; s/^#+ +//p' | tr '[:upper:]' '[:lower:]' |
        tr -cd '[:alnum:] _\n-' | tr ' ' - | awk '{ print seen[$0]++ ? $0 "-" seen[$0] - 1 : $0 }'
}

broken_links() {
    local page=$1 link file
    local -A headings
    while read -r link; do
        file=$(dirname "$page")/${link%%#*}
        [[ $link != '#'* ]] || file=$page
        if [ ! -e "$file" ]; then
            echo "$page: $link: no such file"
        elif [[ $link = *'#'* && $file = *.md ]]; then
            [ -n "${headings[$file]:-}" ] || headings[$file]=$(anchors "$file")
            grep -qxF -- "${link#*#}" <<<"${headings[$file]}" || echo "$page: $link: no such heading"
        fi
    done < <(prose "$page" | sed $'s/`[^`]*`//g' | grep -oE '\]\([^) ]+' | cut -c 3- |
        grep -vE '^[a-z]+:')
}

printf '%s\n' '# A *b*, c' '[1](#a-b-c) [2](#a-b) [3](gone.md) [4](bad.md#a-b-c)' >"$scratch/bad.md"
run 0 broken_links "$scratch/bad.md"
says out '#a-b: no such heading'
says out 'gone.md: no such file'
[ "$(wc -l <"$scratch/out")" = 2 ] || fail 'a good link was taken for a broken one'

for page in README.md docs/*.md; do
    broken_links "$page"
done >"$scratch/out"
[ ! -s "$scratch/out" ] || fail 'links are broken'
