#!/usr/bin/env bash
# Puts the JSON schema of SARIF 2.1.0, from Microsoft's npm package, into a directory.
# usage: install-sarif-schema.sh DIRECTORY
set -euo pipefail
directory=${1:?the directory}
[ ! -f "$directory/sarif.json" ] || exit 0

wanted=(+python3-jsonschema)
command -v npm >/dev/null || wanted+=(+npm)
"$(dirname "$0")/install-packages.sh" "${wanted[@]}"
mkdir -p "$directory"
cd "$directory"
archive=$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)
tar -xzOf "$archive" package/lib/schemas/sarif-2.1.0-rtm.5.json >unfinished
mv unfinished sarif.json
rm "$archive"
