#!/usr/bin/env bash
# The tuning cache, reports, journals and dumps on a file system with no room.
# usage: full_disk.sh CLFERRY TEST_LIMITS MISTAKEN_PROGRAM
if [ -z "${CLFERRY_OWN_MOUNTS:-}" ]; then
    isolate=(unshare --mount)
    [ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
    "${isolate[@]}" mount -t tmpfs none /tmp || {
        echo 'skipped: cannot mount a file system in a private namespace'
        exit 77
    }
    CLFERRY_OWN_MOUNTS=1 exec "${isolate[@]}" "$0" "$@"
fi
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../support/script.sh"
clferry=$1 mistaken=$3
tuning=("$2" pocl pocl '*one_core')
disk=$scratch/disk
mkdir "$disk"
mount -t tmpfs -o size=64k none "$disk"
trap 'umount "$disk"; rm -rf "$scratch"' EXIT

umask 0
CLFERRY_CACHE=$disk/earlier run 0 "${tuning[@]}"
[ "$(stat -c %a "$disk"/earlier "$disk"/earlier/*.tuning | xargs)" = '700 600' ] ||
    fail 'the cache is not private'
run 1 dd if=/dev/zero of="$disk/filler"

CLFERRY_CACHE=$disk/cache run 0 "${tuning[@]}"
[ -z "$(ls "$disk/cache")" ] || fail 'the cache left a file'

for flag in --json --sarif --write-suppressions; do
    run 66 "$clferry" check "$flag" "$disk/report" "$mistaken"
    says err "cannot write $disk/report: No space left"
    says err 'error['
done
run 66 "$clferry" check --log-file "$disk/log" "$mistaken"
says err 'error['

run 66 "$clferry" check --dump-kernel '*' --dump-dir "$disk/dump" "$mistaken"
says err '.npy: No space left'

# With no room for its journal, a process prints its own findings.
status=0
TMPDIR=$disk "$clferry" check "$mistaken" >"$scratch/out" 2>"$scratch/err" || status=$?
says err 'error['
[ "$status" != 0 ] || fail 'a run with an error passed'
