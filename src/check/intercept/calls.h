/* Between the program and the driver. Every call passes through entry.c, which checks its handles;
 * those that matter to the model then go to a hook. A hook's `status_out` is never NULL. */
#ifndef CK_CALLS_H
#define CK_CALLS_H

#include "check/watch/watch.h"

/* The next layer. It is never called with the lock held. */
extern cl_icd_dispatch ck_driver;

void ck_hook_contexts(cl_icd_dispatch *hooks);
void ck_hook_references(cl_icd_dispatch *hooks);
void ck_hook_memory(cl_icd_dispatch *hooks);
void ck_hook_programs(cl_icd_dispatch *hooks);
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
void ck_leave(enum ck_runner outer, cl_int status);

#define CK_ENTER(name, ...)                                                                        \
    ck_enter((struct ck_where){name, CK_STACK_HERE()}, __builtin_frame_address(0),                 \
             (const struct ck_handle[CK_CHECKED_HANDLES]){__VA_ARGS__})

static inline struct ck_where ck_here(void)
{
    return ck_this_thread()->place;
}

/* With the lock: a handle that is not among a call's first arguments. */
void ck_check_handle(const void *handle, enum ck_kind kind);
/* Without the lock: the call that the thread is in may wait for the driver. */
void ck_may_block(void);

/* Without the lock, before the driver is told. */
void ck_retain(const void *handle, enum ck_kind kind);
void ck_release(const void *handle, enum ck_kind kind);
/* Without the lock: a query has stored a handle at this address. */
void ck_lend(const void *handle_address);
/* Why the call that the thread is in is going to fail. */
void ck_explain_failure(const char *format, ...) CK_PRINTF(1);
/* Not a point at which the thread can be cancelled, as the program does not expect one. */
void ck_sleep(uint64_t ns);
/* With the lock, which it gives up meanwhile. */
void ck_pause_unlocked(uint64_t ns);

/* Without the lock. They record what the driver created, and pass the handle through. */
void *ck_created(const struct ck_class *class, void *handle, const void *parent);
cl_command_queue ck_queue_created(cl_command_queue handle, cl_context context, cl_device_id device,
                                  const cl_queue_properties *properties);
cl_mem ck_opaque_memory_created(cl_mem handle, cl_context context);

struct ck_memory_request {
    cl_context context;
    cl_mem_flags flags;
    void *host;
    size_t size;
    const cl_image_format *format; /* NULL for a buffer */
    const cl_image_desc *desc;
    bool is_opaque;
    struct ck_image_layout image;
    uint64_t scope;
    bool undisturbed; /* as in a ck_touch */
};

/* Before and after the driver creates a buffer or an image. */
void ck_memory_requested(struct ck_memory_request *request);
cl_mem ck_memory_created(const struct ck_memory_request *request, cl_mem handle);

void ck_svm_allocated(cl_context context, void *pointer, size_t size, cl_mem_flags flags,
                      enum ck_usm usm);
cl_int ck_set_pointer_argument(cl_int(CL_API_CALL *real)(cl_kernel, cl_uint, const void *),
                               cl_kernel handle, cl_uint index, const void *pointer);
/* Frees the SVM that was kept from the driver. `context` NULL: all of it. Without the lock. */
void ck_free_withheld(cl_context context);

#endif
