/* What the hooks for kernels share. None of these is called with the lock held. */
#ifndef CK_INTERCEPT_KERNELS_H
#define CK_INTERCEPT_KERNELS_H

#include "check/intercept/enqueue.h"

/* Before the build, whose callback may create kernels. */
void ck_read_source(cl_program handle, const char *options);
/* NULL if the program is not known. */
struct ck_signature *ck_signature_of(cl_kernel kernel, cl_program handle);

cl_int ck_set_device_address_argument(cl_int(CL_API_CALL *real)(cl_kernel, cl_uint, cl_ulong),
                                      cl_kernel handle, cl_uint index, cl_ulong address);

/* A copy of one argument's contents, taken through a queue of our own. */
struct ck_capture {
    unsigned index;
    struct ck_param_facts param;
    struct ck_memory *memory; /* NULL for a value */
    uintptr_t svm;
    size_t size;
    unsigned long commands; /* on its root, when the launch began */
    void *data;             /* NULL if it could not be read */
};

/* The arguments of a launch, for saving them or for finding out which the kernel writes. */
struct ck_inspection {
    struct ck_capture *captures;
    unsigned count;
    bool dumps, observes;
    unsigned dump_number;
    cl_command_queue own_queue;
};

/* With the lock: chooses whether to inspect. */
void ck_inspection_plan(struct ck_inspection *inspection, struct ck_enqueue *launch);
void ck_inspect_before(struct ck_inspection *inspection, struct ck_enqueue *launch);
void ck_inspect_after(struct ck_inspection *inspection, struct ck_enqueue *launch, cl_int status);

/* Writes a .npy file. `when` is "before" or "after". */
void ck_dump(const struct ck_capture *capture, const char *kernel, unsigned number,
             const char *when);

#endif
