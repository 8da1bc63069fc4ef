/* Between the program and the driver. Every call passes through entry.c, which checks its handles;
 * those that matter to the model then go to a hook, which makes a record and tells the detectors. A
 * hook's `status_out` is never NULL. */
#ifndef CK_CALLS_H
#define CK_CALLS_H

#include "check/core/model/svm.h"
#include "check/core/phases.h"

void ck_hook_contexts(cl_icd_dispatch *hooks);
void ck_hook_references(cl_icd_dispatch *hooks);
void ck_hook_memory(cl_icd_dispatch *hooks);
void ck_hook_programs(cl_icd_dispatch *hooks);
void ck_hook_binaries(cl_icd_dispatch *hooks);
void ck_hook_kernels(cl_icd_dispatch *hooks);
void ck_hook_launches(cl_icd_dispatch *hooks);
void ck_hook_transfers(cl_icd_dispatch *hooks);
void ck_hook_maps(cl_icd_dispatch *hooks);
void ck_hook_svm(cl_icd_dispatch *hooks);
void ck_hook_markers(cl_icd_dispatch *hooks);
void ck_hook_events(cl_icd_dispatch *hooks);
void ck_hook_sharing(cl_icd_dispatch *hooks);
void ck_hook_extensions(cl_icd_dispatch *hooks);

struct ck_handle {
    const void *handle;
    enum ck_kind kind;
};

enum { CK_CHECKED_HANDLES = 3 };

/* What a call does first and last. The first returns what the second needs. */
enum ck_runner ck_enter(struct ck_where place, const void *frame,
                        const struct ck_handle handles[CK_CHECKED_HANDLES]);
void ck_leave(enum ck_runner outer, cl_int status, const struct ck_parameters *given);

#define CK_ENTER(name, ...)                                                                        \
    ck_enter((struct ck_where){name, CK_STACK_HERE()}, __builtin_frame_address(0),                 \
             (const struct ck_handle[CK_CHECKED_HANDLES]){__VA_ARGS__})

/* A handle that is not among a call's first arguments. */
CK_LOCKED void ck_check_handle(const void *handle, enum ck_kind kind);
/* The call that the thread is in may wait for the driver. */
CK_UNLOCKED void ck_may_block(void);

/* Before the driver is told. */
CK_UNLOCKED void ck_retain(const void *handle, enum ck_kind kind);
CK_UNLOCKED void ck_release(const void *handle, enum ck_kind kind);
/* A query has stored a handle at this address. */
CK_UNLOCKED void ck_lend(const void *handle_address);
/* Adds one to a count of the tally, which the lock spares an atomic addition. */
CK_LOCKED static inline uint64_t ck_count(_Atomic uint64_t *count)
{
    uint64_t value = atomic_load_explicit(count, memory_order_relaxed) + 1;
    atomic_store_explicit(count, value, memory_order_relaxed);
    return value;
}

/* Why the call that the thread is in is going to fail. */
void ck_explain_failure(const char *format, ...) CK_PRINTF(1);

/* These record what the driver created, and pass the handle through. */
void *ck_created(const struct ck_class *class, void *handle, const void *parent);
cl_command_queue ck_queue_created(cl_command_queue handle, cl_context context, cl_device_id device,
                                  const cl_queue_properties *properties);
cl_mem ck_opaque_memory_created(cl_mem handle, cl_context context);

/* Before and after the driver creates a buffer or an image. */
void ck_memory_requested(struct ck_memory_request *request);
cl_mem ck_memory_created(struct ck_memory_request *request, cl_mem handle);

void ck_svm_allocated(cl_context context, void *pointer, size_t size, cl_mem_flags flags,
                      enum ck_usm usm);
cl_int ck_set_pointer_argument(cl_int(CL_API_CALL *real)(cl_kernel, cl_uint, const void *),
                               cl_kernel handle, cl_uint index, const void *pointer);
/* Tells the detectors, and fills in `svm`. */
CK_LOCKED void ck_describe_svm_free(struct ck_svm_free *call);

#endif
