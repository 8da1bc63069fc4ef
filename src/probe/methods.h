/* The ways of moving data that the probe compares: a path, a kind of host memory and a kind of
 * buffer. */
#ifndef PROBE_METHODS_H
#define PROBE_METHODS_H

#include "probe/devices.h"

enum method_id {
    METHOD_PLAIN,
    METHOD_TUNED,
    METHOD_MAP,
    METHOD_IN_PLACE,
    METHOD_STAGED,
    METHOD_PINNED,
    METHOD_REGISTERED,
    METHOD_ZERO_COPY,
    METHOD_NV_PINNED,
    METHOD_NV_HOST,
    METHOD_AMD_PERSISTENT,
    METHOD_COUNT
};

enum host_kind { HOST_ORDINARY, HOST_POOLED, HOST_REGISTERED, HOST_BUFFER_STORAGE };

struct method {
    const char *name;
    const char *description;
    ferry_path path;
    enum host_kind host;
    const char *extension; /* that the buffer needs, or NULL */
    cl_mem_flags flags;
    cl_bitfield nv_flags;
};

extern const struct method methods[METHOD_COUNT];

/* A method made ready for one size. */
struct rig {
    const struct method *method;
    const struct connection *connection;
    cl_mem buffer;
    void *host;
    bool has_host;
};

/* `ordinary` is page-aligned memory of that size. Failures are described by ferry_last_error.
 * Tear the rig down after a failure too. */
cl_int rig_set_up(struct rig *rig, const struct device *device, void *ordinary, size_t size);
void rig_tear_down(struct rig *rig);

#endif
