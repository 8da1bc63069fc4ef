#!/usr/bin/env bash
# Runs a walk. PoCL 3.1 can free a command that fails behind a failed move while it still uses it,
# and then aborts on the command's lock. That abort alone is tried once more.
# usage: walk.sh COMMAND...
status=0
output=$("$@" 2>&1) || status=$?
printf '%s\n' "$output"
if [ "$status" = 134 ] && [[ $output == *'PTHREAD ERROR in pocl_'* ]]; then
    echo 'PoCL aborted on an event that it had freed. Trying once more.'
    exec "$@"
fi
exit "$status"
