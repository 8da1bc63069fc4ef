# shellcheck shell=bash
# What the tests of packages share.
here=$(cd "$(dirname "$0")" && pwd -P)
# shellcheck source=tests/support/script.sh
. "$here/../support/script.sh"
source_directory=$(cd "$here/../.." && pwd)

# use_without_trees PREFIX BUILD_DIRECTORY: runs use.sh where neither the sources nor the build
# can help.
use_without_trees() {
    local prefix=$1 build=$2 copy=$scratch/copy
    run 1 grep -rlF -e "$source_directory/" -e "$build/" "$prefix"
    [ -z "$(find "$prefix" -lname '/*')" ] || fail 'a symbolic link is absolute'

    mkdir "$copy"
    (cd "$source_directory" && cp -r --parents tests/install tests/support/script.sh examples "$copy")
    cd "$copy" || exit
    if unshare --map-root-user --mount mount -t tmpfs none "$build" 2>/dev/null; then
        # shellcheck disable=SC2016 # the inner shell expands them
        unshare --map-root-user --mount sh -ec \
            'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; tests/install/use.sh "$3"' \
            sh "$build" "$source_directory" "$prefix"
    else
        echo 'No mount namespace is to be had. The trees stay visible, but no file names them.'
        tests/install/use.sh "$prefix"
    fi
}
