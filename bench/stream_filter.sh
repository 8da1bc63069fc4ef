#!/usr/bin/env bash
# usage: stream_filter.sh BUILD [GIB]
# A file through the example, against reading that file alone. It needs the room in TMPDIR.
set -euo pipefail
filter=${1:?the build directory}/examples/stream_filter
gib=${2:-16}
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT

# The picture repeats, so away from its ends the result must too.
period=$((64 << 20))
head -c $period /dev/urandom >"$directory/period"
for _ in $(seq $((gib * 16))); do cat "$directory/period"; done >"$directory/picture"
sum_of_period() {
    { dd bs=$period skip="$1" count=1 iflag=fullblock status=none | cksum; cat >/dev/null; }
}
wanted=$(head -c $((3 * period)) "$directory/picture" | "$filter" | sum_of_period 1)
got=$("$filter" <"$directory/picture" | sum_of_period $((gib * 16 - 2)))
[ "$got" = "$wanted" ] || { echo 'the result is wrong' >&2 && exit 1; }

for _ in $(seq "${ROUNDS:-3}"); do
    for command in 'dd bs=8M status=none' "$filter"; do
        # shellcheck disable=SC2086 # the command has words
        /usr/bin/time -f '%e %M' $command <"$directory/picture" 2>&1 >/dev/null
    done | paste -s | awk -v gib="$gib" '{
        printf "%d GiB: reading alone %.2f s; stream_filter %.2f s, %.2f of that speed, in %d MiB\n",
            gib, $1, $3, $1 / $3, $4 / 1024 }'
done
