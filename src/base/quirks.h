/* The one table of what particular drivers do, for the library, boost and the checker. It is read
 * once for each device. docs/drivers.md shows it to users. */
#ifndef FY_QUIRKS_H
#define FY_QUIRKS_H

#include <clferry/base.h>
#include <stdbool.h>

/* A driver that the table does not know has none of these. */
struct fy_quirks {
    /* mprotect on host memory that the driver uses has been shown to be safe. It stalls every queue
     * on AMD's ROCm, and loses the context on Intel's xe. */
    bool guards_are_safe;

    /* clFinish and blocking calls wait only for commands that were not flushed before, so a flush
     * from any thread makes them return early. A marker after the flush mends a later clFinish. */
    bool flush_hides_commands;
    /* clFinish and blocking calls keep the queue locked while they wait, and clWaitForEvents takes
     * that lock. */
    bool waiting_locks_queue;
    /* An event keeps its command's objects alive, and those of the commands in its wait list. */
    bool events_hold_objects;
    /* Every event has the same times, whether or not its queue has profiling. */
    bool invents_times;
    /* Commands run on the threads that call the driver. A command behind a user event hangs or is
     * not waited for, and a wait may return while another thread runs the command. */
    bool runs_commands_on_callers;
    /* A plain read or write may overtake a command that waits for a user event. */
    bool ignores_gates;
    /* A non-blocking call with more than 32 MiB of ordinary memory waits for the commands before
     * it, unless a user event holds those up. */
    bool large_calls_wait;
    /* A small write takes its source when it is enqueued, whatever it waits for. */
    bool takes_sources_early;
    /* A command is ended twice if it fails while it is enqueued, or as the one before it ends. */
    bool ends_failed_commands_twice;
    /* Out of order, a barrier with a wait list replaces the previous one without waiting for it. */
    bool barrier_replaces_barrier;

    /* An unmap frees the first record that has its pointer, even that of another thread's map which
     * has yet to return. */
    bool unmap_races_with_maps;

    /* clSVMAlloc often gives NULL while another thread allocates or frees SVM. */
    bool refuses_concurrent_svm;

    /* clEnqueueCopyBufferRect has been shown to work on a sub-buffer. PoCL 3.1 crashes. */
    bool copies_rects_of_sub_buffers;
    /* A sub-buffer crashes it if it is made while only the device has its parent's bytes. */
    bool late_sub_buffers_crash;
    /* A rectangular read or write takes the host's side to be packed. */
    bool ignores_host_pitches;

    /* A launch fails for want of registers although CL_KERNEL_WORK_GROUP_SIZE allows it, unless the
     * kernel was built with -cl-nv-maxrregcount. */
    bool overstates_group_size;
    /* Its compiler has been shown to build deep twins, and soon enough. rusticl 22.3 takes minutes.
     */
    bool builds_deep_twins;
    /* The compiler's vectoriser crashes on some twins, and vec_type_hint turns it off. */
    bool vectoriser_crashes;
    /* After a barrier under a condition, all work-items may take the branches that the first one
     * takes. Those inside a function that is not inlined are safe. */
    bool miscompiles_tails;
    /* Out of order, a marker with a wait list does not wait for earlier barriers. */
    bool markers_overtake_barriers;
    /* It may abort if a kernel's widest launch so far begins while another launch of it runs. */
    bool widening_launch_aborts;
    /* Asking for a program's binary compiles every kernel once more. It caches builds itself. */
    bool compiles_again_for_binaries;

    /* CL_MEM_COPY_HOST_PTR, and the first map of an object, pin new host memory: 1 ms a megabyte.
     */
    bool pins_afresh;
    /* Any transfer reaches a mapped CL_MEM_USE_HOST_PTR buffer's pages directly. They stay with the
     * parent over a fork, and are let go with the buffer, even if it is still mapped. */
    bool reaches_wrapped_memory;
    /* A mapped CL_MEM_ALLOC_HOST_PTR buffer is ordinary memory, which the device cannot reach. */
    bool cannot_pin;
    /* Memory that is pinned through one context is refused in the others. */
    bool pins_for_one_context;
    /* CL_DEVICE_HOST_UNIFIED_MEMORY is true of a device on another machine. */
    bool misreports_unified_memory;
};

/* Returns the status of a query that failed, and then leaves `quirks` alone. Allocates nothing, and
 * calls only the two functions. */
cl_int fy_quirks_read(__typeof__(clGetDeviceInfo) *get_device_info,
                      __typeof__(clGetPlatformInfo) *get_platform_info, cl_device_id device,
                      struct fy_quirks *quirks);

#endif
