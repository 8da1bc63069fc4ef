#include "probe/behaviour/experiments.h"

#include <string.h>

enum {
    COARSE = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
    FINE = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    ATOMICS = FINE | CL_DEVICE_SVM_ATOMICS,
};

static const char correct_loop[] = "Correct results, at no particular speed.";
static const char may_block[] = "Only that the memory may be in use until the command is complete. "
                                "Nothing says how soon the call returns.";
static const char must_declare[] =
    "Nothing: an allocation that is not an argument must be listed with clSetKernelExecInfo.";

/* Those within the specification come first, because they share a child process. Of them, the ones
 * that compilers refuse come last, because a refusal ends that process. */
const struct experiment experiments[EXPERIMENT_COUNT] = {
    {"host-ptr-map", try_host_ptr_map,
     "Does a map bring the memory of a CL_MEM_USE_HOST_PTR buffer up to date?",
     "Yes: a map returns that memory with the newest data, and an unmap publishes the host's "
     "stores.",
     .rule = CK_HOSTPTR_STALE_READ, .within_spec = true},
    {"loop-write", try_loop_write, "What does a loop of write from malloc memory and launch give?",
     correct_loop, .rule = CK_WRITE_SOURCE_IN_FLIGHT, .within_spec = true},
    {"loop-map", try_loop_map, "What does a loop of map, unmap and launch give?", correct_loop,
     .rule = CK_USE_WHILE_WRITE_MAPPED, .within_spec = true},
    {"loop-staging", try_loop_staging,
     "What does a loop of write from a second buffer, mapped once, and launch give?", correct_loop,
     .rule = CK_USE_WHILE_WRITE_MAPPED, .within_spec = true},
    {"non-blocking-idle", try_non_blocking_idle,
     "Does a non-blocking call on an idle queue return before its own work is done?", may_block,
     .rule = CK_READ_DEST_IN_FLIGHT, .within_spec = true},
    {"non-blocking-busy", try_non_blocking_busy,
     "Does a non-blocking call return while an earlier kernel runs?", may_block,
     .rule = CK_READ_DEST_IN_FLIGHT, .within_spec = true},
    {"integers-declared", try_integers_declared,
     "Do declared SVM addresses work as integers in a by-value struct?",
     "Yes: a declared allocation has the same address on the host and the device.", COARSE,
     CK_SVM_INDIRECT_UNDECLARED, .within_spec = true},
    {"running-atomic-ops", try_running_atomic_ops,
     "Does the host see what a running kernel publishes with release and acquire atomics?",
     "Yes, with CL_MEM_SVM_ATOMICS and memory_scope_all_svm_devices, if the two run at once.",
     ATOMICS, CK_SVM_ATOMICS_WRONG, .within_spec = true},
    {"struct-declared", try_struct_declared, "Do declared SVM pointers work in a by-value struct?",
     "From OpenCL C 2.0 nothing forbids it, and the SPIR-V environment allows it expressly.",
     COARSE, CK_SVM_INDIRECT_UNDECLARED, .within_spec = true},

    {"host-ptr-zero-copy", try_host_ptr_zero_copy,
     "Is CL_MEM_USE_HOST_PTR zero-copy or cached, and at which alignment?",
     "Nothing: the device may work on a copy, and miss stores made outside a map.",
     .rule = CK_HOSTPTR_LOST_WRITE},
    {"host-ptr-write-back", try_host_ptr_write_back,
     "When do a kernel's stores reach the memory of a CL_MEM_USE_HOST_PTR buffer?",
     "At a map, or a read into that memory. Neither clFinish nor a release need write back.",
     .rule = CK_HOSTPTR_STALE_READ},
    {"two-contexts", try_two_contexts,
     "With a buffer of each over one host region, does a second context see this one's stores?",
     "Nothing: commands on buffers whose host memory overlaps are undefined.",
     .rule = CK_HOSTPTR_OVERLAP, .on_pairs = true},
    {"live-map", try_live_map, "Does a kernel's store show through a map that was made before it?",
     "Nothing: a kernel that writes a mapped buffer is undefined.",
     .rule = CK_WRITE_WHILE_READ_MAPPED},
    {"loop-map-once", try_loop_map_once,
     "What does a loop of write from the buffer's own map, made once, and launch give?",
     "Nothing: both commands are undefined while the buffer is mapped for writing.",
     .rule = CK_USE_WHILE_WRITE_MAPPED},
    {"running-coarse", try_running_coarse,
     "Does the host see a running kernel's plain stores to mapped coarse-grain SVM?",
     "Nothing: a kernel that uses mapped coarse-grain SVM is undefined.", COARSE,
     CK_SVM_USE_WHILE_MAPPED},
    {"running-fine", try_running_fine,
     "Does the host see a running kernel's plain stores to fine-grain SVM?",
     "Nothing until the kernel is waited for: without CL_MEM_SVM_ATOMICS it is a data race.", FINE,
     CK_SVM_ATOMICS_FLAG_MISSING},
    {"running-atomics-flag", try_running_atomics_flag,
     "Does the host see a running kernel's plain stores to SVM with CL_MEM_SVM_ATOMICS?",
     "Nothing: the flag only lets atomic operations publish, and plain stores still race.", ATOMICS,
     CK_SVM_ATOMICS_WRONG},
    {"link-undeclared", try_stored_undeclared,
     "Do undeclared SVM pointers work when they lie in another allocation?", must_declare, COARSE,
     CK_SVM_INDIRECT_UNDECLARED},
    {"integers-undeclared", try_integers_undeclared,
     "Do undeclared SVM addresses work as integers in a by-value struct?", must_declare, COARSE,
     CK_SVM_INDIRECT_UNDECLARED},
    {"struct-undeclared", try_struct_undeclared,
     "Do undeclared SVM pointers work in a by-value struct?", must_declare, COARSE,
     CK_SVM_INDIRECT_UNDECLARED},
};

const struct experiment *experiment_named(const char *name)
{
    for (size_t i = 0; i < EXPERIMENT_COUNT; i++) {
        if (strcmp(experiments[i].name, name) == 0)
            return &experiments[i];
    }
    return NULL;
}
