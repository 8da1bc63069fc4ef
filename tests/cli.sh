#!/usr/bin/env bash
# usage: cli.sh CLFERRY SOURCE_DIRECTORY
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/support/script.sh"
clferry=$1
source_directory=$2

json_satisfies() {
    jq -e "$1" "$scratch/out" >/dev/null || fail "the JSON does not satisfy: $1"
}

run 0 "$clferry" --version
says out 'clferry 0.'
run 2 "$clferry" prob
says err 'no command "prob"'
run 0 "$clferry" probe --help
run 2 "$clferry" probe --seconds soon
says err '"soon"'
run 2 "$clferry" probe --colour
run 2 "$clferry" probe --only speed
says err '"speed"'
run 2 "$clferry" probe --time-limit 0
says err '--time-limit is "0"'
run 2 "$clferry" probe --only transfers --outside-spec
says err 'leaves out'
run 2 "$clferry" probe --experiment '%s'
says err 'no experiment "%s"'
says err '  live-map  '
run 2 "$clferry" probe --device '%s no such'
says err 'no device matches "%s no such"'
says err '  0  '

# The help has all that is parsed.
run 0 "$clferry" --help
says out 'examples:'
for command in $(commands_of "$clferry"); do
    run 0 "$clferry" help "$command"
    says out "usage: clferry $command"
    sed -n '/^examples:/,$p' "$scratch/out" | grep -qF "clferry $command" ||
        fail "the help of $command has no example"
    # getopt_long answers an ambiguous option with its whole table.
    LC_ALL=C run 2 "$clferry" "$command" --=
    parsed=$(grep -oP "(?<=')--(?!help)[a-z-]+" "$scratch/err" | sort || true)
    described=$(flags_of "$clferry" "$command" | sed '/^--help$/d' | sort)
    [ "$parsed" = "$described" ] ||
        fail "$command parses $parsed, but describes $described"
done

run 0 "$clferry" settings
diff <(grep '^|' "$scratch/out") <(grep '^|' "$source_directory/docs/settings.md") >&2 ||
    fail 'the tables of docs/settings.md differ from those of clferry settings'
run 2 "$clferry" settings all
run 2 "$clferry" explain --markdown svm-race

for pair in boost:boost check:reports probe:probe trace:trace; do
    for flag in $(flags_of "$clferry" "${pair%:*}"); do
        grep -qE -- "\`${flag}[\` ]" "$source_directory/docs/${pair#*:}.md" ||
            fail "docs/${pair#*:}.md lacks $flag"
    done
done

run 0 "$clferry" explain --markdown
cmp "$scratch/out" "$source_directory/docs/rules.md" ||
    fail 'run: clferry explain --markdown > docs/rules.md'
run 0 "$clferry" explain
ids=$(cut -d ' ' -f 1 "$scratch/out")
declared=$(sed -n 's/^    CK_\([A-Z_]*\),$/\1/p' "$source_directory/src/check/catalogue/ids.h")
[ "$ids" = "$(tr 'A-Z_' 'a-z-' <<<"$declared")" ] || fail 'the ids differ from those of ids.h'
for id in $ids; do
    run 0 "$clferry" explain "${id^^}"
    says out "$id: "
    says out 'Why drivers differ: '
    says out 'Specification: '
    [ "$(grep -A 1 -E '^(Wrong|Right):$' "$scratch/out" | grep -c '^    .')" = 2 ] ||
        fail "$id lacks an example"
done
run 2 "$clferry" explain read_dest_inflight
says err 'Did you mean read-dest-in-flight?'
run 2 "$clferry" explain in-flight
says err 'write-source-in-flight'
run 2 "$clferry" explain $'%s\e[2J'
says err 'no rule "%s\x1b[2J"'

CLFERRY_CACHE=$scratch/cache run 0 "$clferry" probe --device 0 --seconds 1
says out 'Device 0: '
says out 'SVM '
says out '####'
says out 'Recommendation'
says out 'loop-map'
says out 'if I do it anyway? --outside-spec adds'
[ "$(wc -l <"$scratch/out")" -le 36 ] || fail 'that is more than a screen'
! grep -q 'outside the specification' "$scratch/out" || fail 'the rules were broken unasked'
says err '%] '
[ -n "$(find "$scratch/cache" -name '*.tuning')" ] || fail 'the probe left no tuning cache'

run 0 "$clferry" probe --device 0 --seconds 0.1 --verbose
says out 'Write, GB/s'
says out 'CPU ms'
says out '    Asks    '

CLFERRY_THREADS=many run 1 "$clferry" probe --device 0 --only transfers
says out 'CLFERRY_THREADS is "many"'

command -v jq >/dev/null || {
    echo 'skipped: the JSON checks need jq'
    exit 77
}
run 0 "$clferry" probe --json --device 0 --seconds 1
json_satisfies '.version == 1 and (.devices | length) == 1 and .devices[0].problems == []'
json_satisfies '["in-place", "map", "pinned", "plain", "registered", "staged", "tuned", "zero-copy"]
            - [.devices[0].transfers[].method] == []'
json_satisfies 'all(.devices[0].transfers[]; .gb_per_s > 0 and .cpu_seconds > 0)'
json_satisfies '.devices[0].behaviour | any(.status == "answered") and
            all(.within_spec or .status == "not-requested" or .status == "unsupported")'
name=$(jq -r '.devices[0].name' "$scratch/out")
run 0 "$clferry" probe --json --device "${name^^}" --seconds 0.1 --only transfers
json_satisfies '.devices[0] | .index == 0 and .transfers != [] and .behaviour == []'

mkdir "$scratch/no-drivers"
OCL_ICD_VENDORS=$scratch/no-drivers run 1 env -u OCL_ICD_FILENAMES "$clferry" probe --json
says err 'apt install pocl-opencl-icd'
json_satisfies '. == {"version": 1, "devices": []}'
