#!/usr/bin/env bash
# usage: run.sh PART CLFERRY SUBJECT BUILT_CHECK_TESTS
# The whole checker, in each way that a program can come under it.
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../../support/script.sh"
clferry=$2 subject=$3 built=$4
cd "$scratch"
mapped=("$built/cases/core_map_once_write_loop" bug)
early=("$built/cases/read_no_wait" bug)

needs() {
    "$@" >/dev/null 2>&1 || {
        echo "skipped: needs $*"
        exit 77
    }
}

case $1 in
plain-layer)
    layers=$built/rules/libstand_in.so:$(dirname "$clferry")/libclferry-check.so
    run 0 env OPENCL_LAYERS="$layers" "${mapped[@]}"
    says err 'error[use-while-write-mapped]'
    says err 'core_map_once_write_loop.c:'
    says err 'clferry: checked'
    ;;
wording)
    run 66 "$clferry" check --notes all "$built/uses/check_misuse"
    says err 'CL_INVALID_BUFFER_SIZE (-61) for size = 0:'
    says err 'CL_INVALID_COMMAND_QUEUE (-36) for command_queue = NULL'
    says err 'CL_INVALID_ARG_INDEX (-49) for arg_index = 5:'
    says err 'for param_name = 0x102b, param_value_size = 1:'
    says err 'for global_work_size = {100, 4}, local_work_size = {7, 1}:'
    says err 'the host wrote offset 2048 of a mapping of buffer #1; the mapping has 2048 bytes'
    says err 'clCreateBuffer, buffer #1, 4096 bytes, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR'
    run 66 "$clferry" check "$built/cases/core_host_region_in_two_contexts" bug
    says err 'With libclferry, one ferry_buffer keeps an array coherent across contexts'
    ;;
old-loader)
    # This loader ignores OPENCL_LAYERS, as the CUDA toolkit's does.
    run 0 "$clferry" check env LD_LIBRARY_PATH="$built/attach/old" OCL_ICD_FILENAMES=libpocl.so.2 \
        "$built/attach/linked"
    says err 'calls and 0 commands in 1 process'
    ;;
children)
    run 66 "$clferry" check sh -c '"$@"; env "$@"' sh "${early[@]}"
    says err 'in 2 processes: 1 error (seen 2 times)'
    run 67 "$clferry" check true
    ;;
mpirun)
    needs command -v mpirun
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    run 66 "$clferry" check mpirun -n 2 "${early[@]}"
    says err '1 error (seen 2 times)'
    ;;
python)
    needs /usr/bin/python3 -c 'import numpy, pyopencl'
    cat >early.py <<'END'
import numpy, pyopencl as cl
context = cl.Context([p for p in cl.get_platforms() if "Portable" in p.name][0].get_devices())
queue = cl.CommandQueue(context)
data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.arange(1 << 16))
result = numpy.zeros(1 << 16, int)
copying = cl.enqueue_copy(queue, result, data, is_blocking=False)
print(result.sum())
END
    run 66 "$clferry" check /usr/bin/python3 early.py
    says err 'error[read-dest-in-flight]'
    says err 'early.py:6'
    says err 'early.py:7'
    ;;
unchanged)
    for case in legal_syscalls_on_neighbour legal_own_segv_handler; do
        run 0 "$built/cases/$case" fixed
        mv out plain
        run 0 "$clferry" check "$built/cases/$case" fixed
        cmp plain out || fail "$case printed something else"
    done
    run 0 "$clferry" check --no-watch "${early[@]}"
    says err '0 errors'
    ;;
dump)
    needs /usr/bin/python3 -c 'import numpy'
    run 0 "$clferry" check --dump-kernel 'other*' --dump-dir none "$subject" dump
    [ -z "$(ls none)" ] || fail 'a kernel of another name was saved'
    run 0 "$clferry" check --dump-kernel k --dump-dir 'my data' "$subject" dump
    run 0 /usr/bin/python3 - <<'END'
import glob, numpy
def load(name):
    [path] = glob.glob(f"my data/k.*.1.{name}.npy")
    return numpy.load(path)
counting = numpy.arange(1024)
for when in "before", "after":
    assert load(f"arg0-in.{when}").dtype == numpy.int32
    assert (load(f"arg0-in.{when}") == counting).all()
assert load("arg1-out.before").shape == (1024, 2) and not load("arg1-out.before").any()
assert (load("arg1-out.after") == numpy.stack([counting / 2, counting * 0 + 1], 1)).all()
assert load("arg2-factor.before").shape == () and load("arg2-factor.before") == 0.5
assert (load("arg3-picture.before") == numpy.arange(60).reshape(1, 3, 5, 4)).all()
END
    ;;
binaries)
    run 66 "$clferry" check "$subject" binary
    says err 'error[kernel-writes-read-only]'
    says err '[unordered-commands]'
    # The loop's later launches count as repeats, so the one warning is the other queue's.
    [ "$(grep -c 'warning.kernel-writes-read-only' "$scratch/err")" = 1 ] ||
        fail 'a launch site has both an error and a warning'
    run 0 "$clferry" check --warnings-as-errors "$subject" binary-legal
    ;;
*) exit 2 ;;
esac
