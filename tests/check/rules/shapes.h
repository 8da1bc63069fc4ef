/* A shape is one choice of size, alignment, storage class, thread and means of access. A scenario
 * that names kinds of shape runs once in each shape of those kinds, and once more repaired. */
#ifndef SHAPES_H
#define SHAPES_H

#include "scenario.h"

enum shape_kind {
    HEAP = 1,
    STACK = 2,
    STATIC = 4,
    MMAP = 8,
    DRIVER = 16, /* memory that OpenCL hands out */
    /* A load would go unseen: it is on a shared page, and not on the enqueuing thread. */
    STORES = 32,
    PROGRAM = HEAP | STACK | STATIC | MMAP,
};

struct shape {
    const char *name;
    unsigned kind;
    size_t size, offset; /* the offset is from a page, or into the OpenCL allocation */
    /* Loads use a loop, memcpy, memcmp, write or fwrite; stores a loop, memcpy, memset, read or
     * fread. */
    enum { LOOP, MEMCPY, MEMSET, SYSTEM_CALL, STDIO } access;
    bool other_thread;
};

enum { OUTER_STACK_BYTES = 128 << 10 };

/* The byte values of the device's data, of the host's, and of what store() leaves. */
enum { FROM_DEVICE = 0x11, FROM_HOST = 0x22, STORED = 0x33 };

extern const struct shape all_shapes[]; /* ends with one that has no name */
extern const struct shape *shape;

void choose_shape(const struct shape *chosen, char *outer_stack);

/* The shape's memory, holding FROM_HOST. The allocation begins shape->offset bytes earlier, and on
 * the heap it ends where the memory does. */
char *shaped_memory(void);

/* A buffer of `size` bytes holding FROM_DEVICE. */
cl_mem device_data(size_t size);
void fill_from_device(cl_mem mem, size_t size);

/* These act on shape->size bytes in the shape's way. */
void load(void *memory, int expected);
void store(void *memory);
void perform(void *(*action)(void *), void *argument);

/* Expects the buffer to hold `expected` in shape->size bytes from `offset`. */
void expect_contents(cl_mem mem, size_t offset, int expected);

#endif
