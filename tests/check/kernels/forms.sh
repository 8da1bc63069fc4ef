#!/usr/bin/env bash
# usage: forms.sh CLFERRY|oclgrind DIRECTORY SUBJECT...
#
# Tests the checks inside kernels on files of forms (see launch_forms.c). The legal variant must
# give the bytes that it gives unchecked, with no finding. The wrong one must run to its end, and
# give exactly the findings that the file marks (see judge.jq).
#
# oclgrind       asks Oclgrind instead, as a second opinion on the forms themselves: it must object
#                to each wrong one that is not marked `// LEGAL`, and to nothing else
# DIRECTORY      holds launch_forms and the generators
# SUBJECT        a file's name in forms/, a seed, or races-SEED; then optionally a colon and build
#                options, or :crlf for other line ends
# CASE_PLATFORM  a substring of the platform's name, or "gpu"
here=$(dirname "$0")
# shellcheck source=tests/check/cases/common.sh
. "$here/../cases/common.sh"
clferry=${1:?the path of clferry, or oclgrind} directory=${2:?the directory of the programs}
source=$scratch/forms.cl

# checked_problems VARIANT: a wrong form never runs unchecked, since it could do anything.
checked_problems() {
    local due=0
    attempt "$clferry" check --no-sampling --json "$report" -- "${launch[@]}" "$1" "$options"
    [ "$1" = legal ] || ! grep -q '// BUG' "$source" || due=66
    [ "$status" = $due ] || echo "exit $status, not $due"
    if [ "$1" = legal ]; then
        diff "$scratch/unchecked" "$scratch/out" | sed -n 's/^< \(.*\):.*/\1 gave other bytes/p'
    elif [ "$(wc -l <"$scratch/out")" != "$(wc -l <"$scratch/unchecked")" ]; then
        echo "it stopped after $(wc -l <"$scratch/out") forms"
    fi
    jq -r --rawfile source "$source" --arg variant "$1" -f "$here/judge.jq" "$report" 2>&1 || true
}

# oclgrind_problems VARIANT: its objections come before the checksums of their form. It takes a
# sub-buffer for the whole of its parent.
oclgrind_problems() {
    attempt sh -c '"$@" 2>&1' sh "${launch[@]}" "$1" "$options -cl-opt-disable"
    [ "$status" = 0 ] || echo "exit $status"
    awk -v variant="$1" '
        NR == FNR && /if \(!form--\)/ { text[n] = FNR ": " $0; wrong[n++] = !/\/\/ LEGAL/ }
        NR == FNR && n && /sub_buffer/ { wrong[n - 1] = 0 }
        NR == FNR { next }
        /^Invalid |^Unaligned / { objected = 1 }
        /^form / {
            if (objected != (variant == "wrong" && wrong[$2 + 0]))
                print "Oclgrind " (objected ? "objects to" : "accepts") " line " text[$2 + 0]
            objected = 0
        }' n=0 objected=0 "$source" "$scratch/out"
}

# known_gap SUBJECT: prints why this driver cannot be tested on those forms, or nothing.
known_gap() {
    case ${CASE_PLATFORM-}:$1 in
    rusticl:images | rusticl:lucky | rusticl:generic:* | rusticl:*CL2.0)
        echo 'rusticl 22.3 crashes on it with no checker'
        ;;
    Intel:exchange*) echo 'the driver lacks the overload that its twin calls, so it runs unchecked' ;;
    esac
}

problems=checked_problems
if [ "$clferry" = oclgrind ]; then
    problems=oclgrind_problems
    export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so CASE_PLATFORM=Oclgrind
    [ -f $OCL_ICD_VENDORS ] || skip_all oclgrind
fi

launch=("$directory/launch_forms" "$source")
for subject in "${@:3}"; do
    IFS=: read -r name options <<<"$subject"
    if [[ $name == +([0-9]) ]]; then
        "$directory/generate_forms" "$name" >"$source"
    elif [[ $name == races-* ]]; then
        "$directory/generate_races" "${name#races-}" >"$source"
    else
        cp "$here/forms/$name.cl" "$source"
    fi
    if [ "$options" = crlf ]; then
        options=
        sed -i 's/$/\r/' "$source"
    fi
    gap=$(known_gap "$subject")
    if [ -n "$gap" ]; then
        skipped=$((skipped + 1))
        echo "skipped $subject: $gap"
        continue
    fi
    # Intel's vectoriser (2026.2) gives wrong bytes for some private arrays, with no checker.
    CL_CONFIG_CPU_VECTORIZER_MODE=1 attempt "${launch[@]}" legal "$options"
    if was_skipped "$subject"; then
        continue
    elif [[ $status != 0 || ! -s $scratch/out ]]; then
        CASE_VERBOSE=1 tally "$subject" "exit $status unchecked"
        continue
    fi
    mv "$scratch/out" "$scratch/unchecked"
    for variant in legal wrong; do
        tally "$subject, $variant" "$($problems $variant | sed '2,$s/^/        /')"
    done
done
conclude
