#!/usr/bin/env bash
# signals.sh SHIM SCENES: each scene must print and end alike with and without the shim.
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../../support/script.sh"
shim=$1 scenes=$2
ulimit -c 0

"$scenes" >"$scratch/list"
[ -s "$scratch/list" ]
while read -r scene status; do
    run "$status" "$scenes" "$scene" plain
    mv "$scratch/out" "$scratch/wanted"
    for mode in plain claimed claimed-late; do
        run "$status" env "LD_PRELOAD=$shim" "$scenes" "$scene" "$mode"
        diff "$scratch/wanted" "$scratch/out" || fail "$scene differs with the shim ($mode)"
    done
    echo "$scene: the same"
done <"$scratch/list"
