#!/usr/bin/env bash
# Places in kernels, and the account of what was checked inside them.
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"

run 66 "$clferry" check --json r.json --sarif r.sarif "$subject" inside cl/blur.cl
says err '  kernel read   load  blur.cl:3 '
grep -qxF '                  return in[x]; /* {0} \x1b[2J */' err || fail 'the line is not shown'
says err 'from blur  blur.cl:14'
says err 'fix: test x before blur.cl:3'
says err 'xxx...'
[ "$(wc -L <err)" -lt 300 ] || fail 'a long line is not cut'
satisfies r.json '.findings[0].sites[0].stack | .[0] == {function: "load", file: "cl/blur.cl", line: 3,
    source: "   return in[x]; /* {0} \\x1b[2J */"} and (.[1].source | endswith("x..."))'
satisfies r.sarif '.runs[0].results[0].locations[0].physicalLocation | .region.startLine == 3
    and .artifactLocation.uri == "cl/blur.cl" and (.region.snippet.text | contains("{0}"))'

# Without a file, SARIF's location is the launch.
run 66 "$clferry" check --json r.json --sarif r.sarif "$subject" inside ''
says err 'fix: test x before <source>:3'
satisfies r.json '.findings[0].sites[0].stack[0] | keys == ["function", "line", "source"]'
satisfies r.sarif ".runs[0].results[0] | .locations[0].physicalLocation.region.startLine ==
    $(line inside) and (.relatedLocations[0] | .properties.region.startLine == 3
    and (has(\"physicalLocation\") | not))"

# One finding in two processes, whose counts add up
# shellcheck disable=SC2016 # for the inner shell
run 66 "$clferry" check --json r.json --sarif r.sarif sh -c '"$0" inside a.cl; "$0" inside a.cl' "$subject"
says err '1 error (seen 2 times)'
says err '; checked inside 4 of 10 launches; 2 kernels not checked inside (no source; '
says err '--rebuild'
counts='.launches == 10 and .launches_checked == 4 and .kernels_checked == 2
    and .kernels_unchecked == {"kernels-no-source": 2} and .limits == ["kernels-no-source"]'
satisfies r.json "$counts"
satisfies r.sarif ".runs[0].invocations[0].properties | $counts"

for file in '' a.cl; do
    run 66 "$clferry" check --write-suppressions known.supp "$subject" inside "$file"
    occurs 1 'function: load' known.supp
    run 0 "$clferry" check --suppressions known.supp "$subject" inside "$file"
done
run 66 "$clferry" check --suppressions known.supp "$subject" inside b.cl

# wants COUNT OPTION...
wants() {
    run 66 "$clferry" check --json r.json "${@:2}" "$subject" inside ''
    satisfies r.json ".kernels_checked == $1 and (.limits | any(. == \"kernels-disabled\")) == ($1 == 0)"
}
wants 1 --kernels ' ALL '
wants 1 --kernels 'gemm_*, b[a-z]?r,'
wants 0 --kernels blu,blurs
wants 0 --kernels None
wants 0 --no-watch
CLFERRY_CHECK_KERNELS=none wants 0
run 2 "$clferry" check --kernels 'blur;gemm' "$subject" call
says err '--kernels is "blur;gemm"; expected'
run 2 "$clferry" check --kernels , "$subject" call
