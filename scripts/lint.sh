#!/usr/bin/env bash
# Checks every source file, tests included, and compiles them all with Clang's warnings as errors.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files -z --cached --others --exclude-standard "$@"
}

files '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck
files '*.py' '*.pyi' | xargs -0 flake8
files '*.py' '*.pyi' ':!tests/' | xargs -0 mypy --config-file python/pyproject.toml --cache-dir /dev/null
cmake -S . -B build-clang -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCLFERRY_WERROR=ON >/dev/null
MAKEFLAGS='' cmake --build build-clang --parallel "$(nproc)" >/dev/null
# A file at a time: given several, clang-tidy 14 misjudges va_list in all but the first.
# The clients of the real programs need those programs' headers.
files '*.c' '*.cpp' ':!tests/check/programs/clients/*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p build-clang 2>&1 |
    { grep -v 'warnings\? generated' || true; }
echo 'The linters found nothing.'
