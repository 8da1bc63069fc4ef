#!/usr/bin/env bash
# SARIF keeps to its schema, and has what GitHub needs.
# usage: sarif.sh CLFERRY SUBJECT SCHEMA
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"
validate=(/usr/bin/python3 -W ignore -m jsonschema "$3" --instance)
if [ ! -f "$3" ] || ! /usr/bin/python3 -c 'import jsonschema' 2>/dev/null; then
    echo 'skipped: this needs the schema, from make schemas'
    exit 77
fi

objcopy --strip-all "$subject" no-names
for program in "$subject" ./no-names; do
    run 66 "$clferry" check --sarif r.sarif "$program" error warning notes leaks fault plugin \
        limits inside '' inside a.cl nowhere
    run 0 "${validate[@]}" r.sarif
    satisfies r.sarif 'all(.runs[0].results[]; .locations[0].physicalLocation.artifactLocation.uri)'
    satisfies r.sarif 'all(.. | objects; has("parentIndex") or (has("relativeAddress") | not))'
done
run 67 "$clferry" check --sarif r.sarif true
run 0 "${validate[@]}" r.sarif

jq '.runs[0].tool.driver.name = 7' r.sarif >bad.sarif
run 1 "${validate[@]}" bad.sarif
