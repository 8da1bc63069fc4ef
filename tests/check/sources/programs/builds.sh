#!/usr/bin/env bash
# The checker knows the source of a program however it is built, and never takes another for it.
# shellcheck source=tests/check/sources/programs/common.sh
. "$(dirname "$0")/common.sh"
reads='-DREADS=1 -DVALUE=1' stores='-DREADS=0 -DVALUE=2'

# Embedded headers come before the disk, and include each other.
mkdir dir
printf '#define READS 0\n#define VALUE 9\n' >dir/inner.h
echo '#include "inner.h"' >outer.txt
printf '#define READS 1\n#define VALUE 3\n' >inner.txt
finds source outer.txt header dir/choice.h source inner.txt header dir/inner.h \
    source including.cl compile '' input 2 link '' release 0 release 1 release 2 run 3

# A link keeps its units as they were, through a library too.
finds source k.cl compile "$reads" input 0 link '' pick 0 compile "$stores" pick 1 run 1
is_silent source k.cl compile "$stores" input 0 link '' pick 0 compile "$reads" pick 1 run 2
finds source k.cl compile "$reads" input 0 link -create-library input 1 link '' \
    release 0 release 1 run 1

# The last build counts.
finds source k.cl build "$stores" build "$reads" run 1
is_silent source k.cl build "$reads" build "$stores" run 2
# Unchecked too, rusticl 22.3 refuses a build after a launch, and Intel's driver one after a failure.
platform_is rusticl || finds source k.cl build "$stores" run 2 build "$reads" run 1
platform_is Intel || finds source k.cl fail '-DREADS=0 -DVALUE=)' build "$reads" run 1

if platform_is Portable; then
    # Options that no call shows
    cat - k.cl >default.cl <<<$'#ifndef READS\n#define READS 1\n#endif'
    POCL_EXTRA_BUILD_FLAGS=-DREADS=0 is_silent source default.cl build -DVALUE=4 run 4

    export POCL_DEVICES='pthread pthread'
    finds device 0 source k.cl build "$reads" device 1 build "$reads" run 1
    is_silent device 0 source k.cl build "$reads" device 1 build "$stores" run 2
fi
