#!/usr/bin/env bash
# usage: stream_filter.sh COMMAND...
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/support/script.sh"
cd "$scratch"

run 0 "$@" </dev/null
says out "The CPU's result agrees."

# A bright pixel spreads over its neighbours, of which the short last row has two.
printf '\0\0\0\0\0\240\0\0\0\0' >speck
run 0 "$@" 4 <speck
[ "$(od -An -tu1 out | xargs)" = '10 20 10 0 20 40 20 0 10 20' ] || fail 'the dot is not blurred'

# Grey stays grey across the seams of many chunks, and darkens only at the four edges.
grey() {
    head -c $((1000 * 3000)) /dev/zero | tr '\0' @
}
CLFERRY_DEVICE_BUDGET=2M run 0 "$@" 1000 < <(grey)
mv out blurred
[ "$(wc -c <blurred) $(tr -d @ <blurred | wc -c)" = '3000000 7996' ] || fail 'the grey has seams'

status=0
grey | "$@" 1000 >/dev/full 2>err || status=$?
[ "$status" = 1 ] || fail "a full disk gave the status $status"
says err 'stopped after 0 rows: No space left'
run 1 "$@" <.
says err 'Is a directory'
