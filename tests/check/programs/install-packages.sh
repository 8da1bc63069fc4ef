#!/usr/bin/env bash
# Installs the Debian packages of real programs, and of the driver that run.sh uses by default.
# usage: install-packages.sh [quick|PROGRAM...]     with no argument, those of all
set -euo pipefail
# shellcheck source=tests/check/programs/table.sh
. "$(dirname "$0")/table.sh"

[ "$*" != quick ] || set -- "${quick_programs[@]}"
[ $# -gt 0 ] || set -- "${programs[@]}"
wanted=(jq pocl-opencl-icd)
for program; do
    require_program "$program"
    describe "$program"
    wanted+=("${packages[@]}")
done

missing=()
for package in "${wanted[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
[ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
echo "Installing with apt-get: ${missing[*]}"
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
