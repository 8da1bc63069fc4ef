#!/usr/bin/env bash
# What a finding says, as text, JSON and SARIF.
# shellcheck source=tests/check/report/common.sh
. "$(dirname "$0")/common.sh"

run 66 "$clferry" check --json r.json "$subject" say hello error
[ "$(cat out)" = hello ] || fail 'the standard output changed'
says err 'error[unordered-commands]: kernel scale ran too soon'
says err "  launched   race  subject.c:$(line error) "
says err "  enqueued   enqueue  subject.c:$(line enqueue)   queue #1"
says err "from race  subject.c:$(line inlined)"
says err "  fix: order subject.c:$(line error) after subject.c:$(line enqueue), not an unknown place"
says err 'clferry: checked 2 calls and 1 command in 1 process: 1 error, 0 warnings, 0 notes'
occurs 1 'clferry:'
lacks err 'left out'
lacks err $'\e'
satisfies r.json '.version == 1 and .commands_checked == 1 and .program.exit_status == 0'
satisfies r.json '.findings | length == 1 and .[0].rule == "unordered-commands" and .[0].count == 1
    and .[0].severity == "error" and .[0].kernels == ["scale"] and (.[0].fix | contains("@") | not)'
satisfies r.json "[.findings[0].sites[1].stack[:3][] | [.function, .line]] ==
    [[\"enqueue\", $(line enqueue)], [\"race\", $(line inlined)], [\"main\", $(line main)]]"
satisfies r.json 'all(.findings[].sites[].stack[]; .module | contains("reporter") | not)'

# Repeats
run 66 "$clferry" check --json r.json "$subject" repeat threads
occurs 2 'error['
says err '2 errors (seen 5000 times)'
satisfies r.json '[.findings[].count] == [1000, 4000]'

# A fault in libc, on a small stack, and a module that came late and has gone
run 66 "$clferry" check "$subject" fault plugin
says err "  host read   fault  subject.c:$(line memcpy)   (in "
says err '  enqueued   plugin_call  plugin.c:'

# No debug information, and no symbols
objcopy --strip-debug "$subject" no-lines
run 66 "$clferry" check --json r.json ./no-lines error
says err '  launched   race  no-lines+0x'
offset=$(jq '.findings[0].sites[0].stack[0].offset' r.json)
addr2line -e "$subject" "$(printf %x "$offset")" | grep -q "subject.c:$(line error)" ||
    fail 'the offset does not lead to the line'
objcopy --strip-all "$subject" no-names
run 66 "$clferry" check ./no-names error
says err '  launched   no-names+0x'

# Severities
run 0 "$clferry" check --json r.json "$subject" notes warning
occurs 5 'note['
says err '0 errors, 1 warning, 8 notes; 3 notes not shown'
satisfies r.json '[.findings[].severity] == ["warning"] + [range(8) | "note"]'
run 0 "$clferry" check --notes ALL "$subject" notes
occurs 8 'note['
CLFERRY_CHECK_NOTES=none run 0 "$clferry" check "$subject" notes
lacks err 'note['
run 66 "$clferry" check --warnings-as-errors "$subject" warning
says err 'error[released-while-mapped]'
run 66 "$clferry" check --json r.json "$subject" flood error
says err '1 error, 0 warnings, 1000 notes; no room to list 1048 notes'
satisfies r.json '.unlisted.note == 1048 and .findings[0].severity == "error"'

run 0 "$clferry" check --json r.json "$subject" limits
says err 'watched 2 of 8 host ranges (25%)'
says err 'watchpoints are refused'
satisfies r.json '.limits == ["watchpoints-refused", "history-dropped"]'

NO_COLOR=1 run 66 "$clferry" check --color always "$subject" error
says err $'\e[1;31merror['

# Odd names
odd=$'%n\e[2J\xff\n"{0}[a](b)'
cp "$subject" "$odd"
run 66 "$clferry" check --json r.json --sarif r.sarif "./$odd" kernel "$odd" error
says err 'kernel %n\x1b[2J\xff\x0a"{0}[a](b) ran'
lacks err $'\e'
satisfies r.json '.findings[0].kernels == ["%n\\x1b[2J\\xff\\x0a\"{0}[a](b)"]'
satisfies r.sarif '.runs[0].results[0].message.text | contains("{{0}}\\[a\\](b)")'

# SARIF
(cd "$here" && run 66 "$clferry" check --sarif "$scratch/r.sarif" "$subject" error fault repeat)
satisfies r.sarif '.version == "2.1.0" and .runs[0].invocations[0].executionSuccessful'
# shellcheck disable=SC2016 # jq's variable
satisfies r.sarif '.runs[0] | .tool.driver.rules as $rules | (.results | length) == 3 and
    all(.results[]; $rules[.ruleIndex].id == .ruleId and $rules[.ruleIndex].help.text != null)'
satisfies r.sarif "[.runs[0].results[] | [.occurrenceCount, .locations[0].physicalLocation.region.startLine]]
    == [[1, $(line error)], [1, $(line memcpy)], [1000, $(line error)]]"
satisfies r.sarif 'all(.runs[0].results[].locations[].physicalLocation.artifactLocation;
    .uriBaseId == "%SRCROOT%" and (.uri | test("^([a-z/]*/)?subject.c$")))'

# As a plain layer
run 0 "$subject" error fork
occurs 1 'error[unordered-commands]'
occurs 1 'clferry: checked 2 calls and 1 command in 1 process: 1 error'
occurs 1 'clferry:'
CLFERRY_CHECK_ON_ERROR=halt run 66 "$subject" error say after
says err 'clferry: checked'
lacks out after
CLFERRY_CHECK_WATCH=perhaps run 0 "$subject" call
says err 'CLFERRY_CHECK_WATCH is "perhaps"; expected on or off'
CLFERRY_CHECK_LOG_FILE=plain.log run 0 "$subject" call chdir / error
[ ! -s err ] || fail 'the log file was not used'
occurs 1 'error[' plain.log
