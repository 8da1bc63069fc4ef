#!/usr/bin/env bash
# The package and its command work in a new virtual environment, with the source gone. NumPy,
# PyOpenCL, pytest and the build's tools are the system's, so that no network is needed.
# usage: install.sh PYTHON wheel|git
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"
need git cmake
"$1" -c 'import ensurepip, pybind11, pytest, setuptools, wheel' || {
    echo 'skipped: needs python3-venv, python3-pybind11, python3-pytest and python3-wheel'
    exit 77
}
unset PYTHONPATH
mkdir "$scratch/source"
cp -r "$here"/../../{CMakeLists.txt,LICENSE,README.md,bench,cmake,examples,include,man,packaging,python,src} \
    "$scratch/source"
cd "$scratch"
run 0 "$1" -m venv --system-site-packages environment
offline=(--no-index --no-build-isolation --no-cache-dir)
if [ "$2" = wheel ]; then
    run 0 environment/bin/pip wheel "${offline[@]}" --no-deps source/python
    rm -rf source
    run 0 environment/bin/pip install "${offline[@]}" --no-deps clferry-*.whl
else
    git -C source init --quiet
    git -C source add .
    git -C source -c user.name=test -c user.email=test@example.invalid commit --quiet -m test
    run 0 environment/bin/pip install "${offline[@]}" --no-deps "git+file://$scratch/source#subdirectory=python"
    rm -rf source
fi

run 0 environment/bin/clferry --version
version=$(cut -d ' ' -f 2 out)
run 0 environment/bin/python -c 'import clferry, importlib.metadata as m, pathlib
assert (pathlib.Path(clferry.__file__).parent / "py.typed").exists()
print(clferry.__version__, m.version("clferry"))'
says out "$version $version"
run 0 environment/bin/clferry check --warnings-as-errors environment/bin/python \
    "$here/../../examples/python/heat.py"
run 67 environment/bin/clferry check grep SigIgn /proc/self/status
says out "$(grep SigIgn /proc/self/status)"
"$here/plugin.sh" environment/bin/clferry environment/bin/python -m pytest
