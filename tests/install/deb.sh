#!/usr/bin/env bash
# Makes the Debian package, unpacks it into a scratch root, and uses it.
# usage: deb.sh BUILD_DIRECTORY
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
need dpkg-deb dpkg-shlibdeps file
umask 077

# Told that the generator is Ninja, CPack does not rebuild what other tests are running.
run 0 cpack --config "$1/CPackConfig.cmake" -B "$scratch/packed" -D CPACK_CMAKE_GENERATOR=Ninja
version=$("$1/clferry" --version | cut -d ' ' -f 2)
package=$scratch/packed/clferry_${version}_$(dpkg --print-architecture).deb

run 0 dpkg-deb --field "$package" Depends
depends=$(tr , '\n' <"$scratch/out" | awk '{ print $1 }' | sort -u | xargs)
[ "$depends" = "$(xargs <<<"libc6 $(grep -o libgcc-s1 "$scratch/out") libjansson4 ocl-icd-libopencl1")" ] ||
    fail "the package depends on: $depends"
says out '| libopencl1'
run 0 dpkg-deb --field "$package" Recommends
says out 'opencl-icd'
run 0 dpkg-deb --info "$package" shlibs postinst
says out "libclferry 0 clferry (>= $version)"
says out ldconfig

run 0 dpkg-deb --contents "$package"
says out ./usr/share/doc/clferry/copyright
says out ./usr/share/zsh/vendor-completions/_clferry
odd=$(grep -vE '^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root .* \./usr/' "$scratch/out" ||
    true)
[ -z "$odd" ] || fail "wrong place, owner or mode: $odd"

run 0 dpkg-deb --extract "$package" "$scratch/root"
use_without_trees "$scratch/root/usr" "$1"
