#!/usr/bin/env bash
# Installs the Debian packages of real programs, and of the driver that run.sh uses by default.
# usage: install-packages.sh [quick|PROGRAM...]     with no argument, those of all
set -euo pipefail
scratch='' # the table names it in commands, which are not run here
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
"$(dirname "$0")/../../../scripts/install-packages.sh" "${wanted[@]/#/+}"
