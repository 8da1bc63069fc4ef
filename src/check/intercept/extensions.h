/* Extension functions come straight from the driver, so they are wrapped when they are looked up.
 * A wrapper begins with CK_ENTER, since the call did not pass through the loader. */
#ifndef CK_EXTENSIONS_H
#define CK_EXTENSIONS_H

#include "check/intercept/enqueue.h"

typedef void (*ck_function)(void);

struct ck_extension {
    const char *name; /* NULL ends a table */
    ck_function wrapper;
    ck_function older_wrapper; /* for command buffers before revision 0.9.5, or NULL */
};

extern const struct ck_extension ck_vendor_functions[], ck_usm_functions[],
    ck_semaphore_functions[], ck_command_buffer_functions[], ck_recording_functions[];

/* The driver's own form of the call that the thread is in, on the platform that
 * `handle` belongs to. */
CK_UNLOCKED ck_function ck_real_function(const void *handle);
#define CK_REAL(wrapper, handle) ((__typeof__(&(wrapper)))ck_real_function(handle))

/* From now on, commands may be ordered in ways that are not seen. */
CK_LOCKED void ck_lose_order(const char *cause);

/* False if a buffer with these properties may be shared in ways that are not seen. */
bool ck_properties_are_modelled(const cl_mem_properties *properties);
/* For a buffer that has just been recorded. Returns `handle`. */
CK_UNLOCKED cl_mem ck_note_device_addresses(cl_mem handle, const cl_mem_properties *properties);

/* ck_leave, passing on a result. */
static inline cl_int ck_leave_with(enum ck_runner outer, cl_int status)
{
    ck_leave(outer, status, NULL);
    return status;
}

static inline void *ck_leave_made(enum ck_runner outer, void *made, cl_int status,
                                  cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    ck_leave(outer, status, NULL);
    return made;
}

#endif
