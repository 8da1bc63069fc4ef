#!/usr/bin/env bash
# run.sh PART FIXTURES PRELOAD: programs must print what they do alone, and layers see each call once.
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../../support/script.sh"
part=$1 preload=$3
cd "$2"
layers=$PWD/libinner.so:$PWD/libouter.so
once='inner:init outer:init outer:info inner:info'
pocl=/etc/OpenCL/vendors/pocl.icd

skip() {
    echo "skipped: $*"
    exit 77
}

attached() {
    run 0 timeout 60 env "LD_PRELOAD=$preload" "OPENCL_LAYERS=$layers" "CLFERRY_LAYERS=$layers" "$@"
}

saw() {
    [ "$(paste -s -d ' ' "$scratch/err")" = "$1" ] || fail "the layers should see '$1' ${*:2}"
}

# sees CALLS COMMAND...
sees() {
    local calls=$1
    shift
    run 0 "$@"
    mv "$scratch/out" "$scratch/alone"
    attached "$@"
    diff "$scratch/alone" "$scratch/out" || fail "$* prints something else when attached"
    saw "$calls" "$@"
}

every_way_of_calling() {
    sees "$once" ./linked
    sees "$once" ./linked default
    sees "$once" ./host local libOpenCL.so.1
    sees "$once" ./host global libOpenCL.so.1
    sees "$once" ./host plugin ./libplugin.so
    sees "$once" ./host plugin ./libplugin.so default
    sees "$once $once" ./linked exec ./linked
    layers=$PWD/libinner.so:$PWD/libinner.so sees 'inner:init inner:info' ./linked
}

use_pocl() {
    [ -e "$pocl" ] || skip 'PoCL is not installed'
    export OCL_ICD_VENDORS=$pocl OCL_ICD_FILENAMES
    OCL_ICD_FILENAMES=$(cat "$pocl")
}

case $part in
old-loader)
    export LD_LIBRARY_PATH=$PWD/old OCL_ICD_FILENAMES=$PWD/libdriver.so
    run 0 env "OPENCL_LAYERS=$layers" ./host local libOpenCL.so.1
    [ ! -s "$scratch/err" ] || fail 'the old loader should ignore layers'
    # Without a global loader, the driver's own references would be bound to us.
    sees "$once" env TOY_CALLS_ITSELF_EARLY=1 ./host local libOpenCL.so.1
    sees "$once" ./host plugin ./libplugin.so
    layers=$PWD/libnewer.so sees 'newer:init newer:info newer:deinit' ./host local libOpenCL.so.1
    layers='' sees '' ./host local libOpenCL.so.1

    use_pocl
    every_way_of_calling
    sees "$once outer:gl inner:gl outer:retain inner:retain" ./linked extensions
    attached ./host plugin ./libplugin.so newer
    says out '0 0 -59 -59'
    ! grep -q past-the-end "$scratch/err" || fail 'an entry past the end of a table was called'
    layers=/no/such/layer.so:$PWD/libdriver.so:$PWD/libinner.so attached ./linked
    says err 'the layer /no/such/layer.so was not loaded'
    says err 'libdriver.so was not loaded: it lacks clGetLayerInfo'
    says err inner:info
    ;;
ocl-icd)
    use_pocl
    every_way_of_calling
    attached ./linked exec printenv OPENCL_LAYERS
    says out "$layers"
    # A layer that the loader was not told about goes on top.
    attached env "OPENCL_LAYERS=$PWD/libinner.so" ./linked
    saw "$once"
    ;;
no-loader)
    export LD_LIBRARY_PATH=$PWD
    sees '' ./host
    says out 'weak 0'
    sees "$once" ./direct
    sees '' ./host local ./libdriver.so
    sees '' ./host plugin ./libdirect_plugin.so
    ;;
python)
    use_pocl
    /usr/bin/python3 -c 'import pyopencl' || skip 'python3-pyopencl is not installed'
    # PyOpenCL asks for the size of the name, and then for the name.
    sees "$once outer:info inner:info" /usr/bin/python3 -W ignore -c \
        'import pyopencl; print(pyopencl.get_platforms()[0].name)'
    LD_LIBRARY_PATH=$PWD/old sees "$once" /usr/bin/python3 -c 'from ctypes import *
cl, platform, name = CDLL("libOpenCL.so.1"), c_void_p(), create_string_buffer(99)
cl.clGetPlatformIDs(1, byref(platform), None)
print(cl.clGetPlatformInfo(platform, 0x902, c_size_t(99), name, None), name.value)'
    ;;
*)
    echo "unknown part: $part" >&2
    exit 2
    ;;
esac
