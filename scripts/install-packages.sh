#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages of each named group that are missing. Where it cannot, it
# lists them and still succeeds, since the build may find their files elsewhere.
# usage: install-packages.sh build|driver|test|bindings|lint|packages|peers|companions|+PACKAGE...
set -euo pipefail

has_driver() {
    compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null ||
        [ -n "${OCL_ICD_FILENAMES:-}${OCL_ICD_VENDORS:-}" ]
}

wanted=()
for group in "$@"; do
    case $group in
    build) wanted+=(gcc g++ libc6-dev cmake ocl-icd-opencl-dev libbsd-dev libxxhash-dev libjansson-dev uthash-dev libiberty-dev) ;;
    driver) has_driver || wanted+=(pocl-opencl-icd) ;;
    test) wanted+=(libcmocka-dev pocl-opencl-icd mesa-opencl-icd pkg-config jq iproute2) ;;
    bindings) wanted+=(opencl-clhpp-headers pybind11-dev python3-dev python3-numpy python3-pyopencl python3-pytest) ;;
    packages) wanted+=(abigail-tools clang dpkg-dev file fish git mandoc zsh python3-pybind11 python3-setuptools python3-venv python3-wheel) ;;
    lint) wanted+=(clang clang-format clang-tidy shellcheck git flake8 mypy) ;;
    peers) wanted+=(libstarpu-dev libclblast-dev pkg-config) ;;
    companions) wanted+=(gdb libjemalloc2 oclgrind openmpi-bin python3-numpy python3-pyopencl) ;;
    +*) wanted+=("${group#+}") ;;
    *)
        echo "install-packages.sh: there is no group \"$group\"" >&2
        exit 2
        ;;
    esac
done

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Its equivalents of these Debian packages are needed:"
    echo "  ${wanted[*]}"
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
echo "Installing missing packages with apt-get: ${missing[*]}"
"${as_root[@]}" apt-get update -qq || true
if ! "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"; then
    echo "They could not be installed. If the build now fails, have an administrator run:" >&2
    echo "  apt-get install ${missing[*]}" >&2
fi
