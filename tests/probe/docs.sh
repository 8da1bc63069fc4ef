#!/usr/bin/env bash
# Each experiment names a rule that exists, and has its rows in the manual.
# usage: docs.sh CLFERRY PROBE_MD
# shellcheck source=tests/probe/common.sh
. "$(dirname "$0")/common.sh"

need_device 0
probe --device 0
satisfies 'length >= 20'
rows=$(jq -r '.devices[0].behaviour[] | "\(.experiment) \(.rule)"' "$scratch/out" | uniq)
while read -r experiment rule; do
    run 0 "$clferry" explain "$rule"
    says out "$rule: "
    grep -F "| \`$experiment\` |" "$2" >"$scratch/out" || true
    says out "\`$rule\`"
    [ "$(wc -l <"$scratch/out")" = 2 ] || fail "$experiment is not in both of the manual's tables"
done <<<"$rows"
