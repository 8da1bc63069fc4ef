/* Buffers that a kernel can be given by their address on the device, with
 * cl_ext_buffer_device_address. Each device of a context may have its own address for a buffer. */
#ifndef CK_DEVICE_ADDRESSES_H
#define CK_DEVICE_ADDRESSES_H

#include "check/core/model/memory.h"

CK_LOCKED void ck_device_address_add(struct ck_memory *buffer, uintptr_t address);

struct ck_addressed {
    struct ck_memory *buffer; /* NULL if none is known to lie there, or several do */
    size_t offset;
};

/* The buffer is a released one only if no live one lies there. */
struct ck_addressed ck_device_address_find(const struct ck_object *context, uintptr_t address);

#endif
