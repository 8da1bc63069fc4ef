#!/usr/bin/env bash
# A run that loads binaries finds what the run that built them did.
# shellcheck source=tests/check/sources/programs/common.sh
. "$(dirname "$0")/common.sh"
reads='-DREADS=1 -DVALUE=1' stores='-DREADS=0 -DVALUE=2'
refused=3

finds source k.cl build "$stores" save stores.bin build "$reads" save reads.bin run 1
mv r.json cold.json
finds binary reads.bin build '' run 1
for file in cold.json r.json; do
    jq -e '.findings[0].sites[-1] | .role == "kernel read" and (.stack | length == 1 and
        .[0].line == 4 and (.[0].source | contains("+=")))' "$file" >/dev/null || fail "no line in $file"
done
is_silent binary stores.bin build '' run 2
[ -z "$(find cache -perm /077)" ] || fail 'others can read the cache'

# Included files are as they were at the build.
mkdir -p include/dir
printf '#define READS 1\r\n#define VALUE 3\r\n' >include/dir/choice.h
is_silent source including.cl build "-I $scratch/include" save included.bin
printf '#define READS 0\n#define VALUE 4\n' >include/dir/choice.h
finds binary included.bin build "-I $scratch/include" run 3

# A linked program, and a unit that is linked later. rusticl 22.3 aborts on this unchecked too.
if ! platform_is rusticl; then
    printf '#define READS 1\nint five(void);\n#define VALUE five()\n' >choice.txt
    echo 'int five(void) { return 5; }' >five.cl
    is_silent source choice.txt header dir/choice.h source including.cl compile '' save unit.bin \
        source five.cl compile '' input 1 input 2 link '' save linked.bin
    finds binary linked.bin build '' run 5
    finds binary unit.bin source five.cl compile '' input 0 input 1 link '' run 5
fi

# What may have changed the code, or the cache, leaves a binary without source.
is_silent binary reads.bin build -cl-fast-relaxed-math run 1
POCL_EXTRA_BUILD_FLAGS=-cl-mad-enable is_silent binary reads.bin build '' run 1
cp -a cache damaged
for entry in damaged/check/*; do
    printf '?' | dd of="$entry" bs=1 seek=60 conv=notrunc status=none
done
CLFERRY_CACHE=damaged is_silent binary reads.bin build '' run 1

# --rebuild refuses only what building again would help with.
run 66 "$clferry" check --rebuild "$builder" binary reads.bin build '' run 1
export CLFERRY_CACHE=off
run "$refused" "$clferry" check --rebuild "$builder" binary reads.bin
says err '--rebuild refuses a binary'
run 0 "$clferry" check --rebuild "$builder" source k.cl build "$stores" save own.bin binary own.bin
# shellcheck disable=SC2016 # for the inner shell
run 0 "$clferry" check --rebuild sh -c \
    '"$0" source k.cl build "$1" save own.bin && "$0" binary own.bin' "$builder" "$stores"
