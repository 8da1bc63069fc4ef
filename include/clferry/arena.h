/* Arenas: an allocator whose blocks kernels can reach through pointers, however those travel.
 *
 * Blocks may be allocated and freed at any time. The host touches them only under a hold. A range
 * has many readers or one writer; an acquire that conflicts fails with CL_INVALID_OPERATION. A hold
 * is not tied to a thread, so several threads can build under one.
 *
 * "The arena's queues" are those of the link that made it, and of each link that it was bound or
 * launched on. A command on any other queue is the caller's to wait for.
 */
#ifndef CLFERRY_ARENA_H
#define CLFERRY_ARENA_H

#include <clferry/launch.h>
#include <clferry/offset.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_arena ferry_arena;

/* Later versions may add more. */
typedef enum ferry_arena_kind {
    FERRY_ARENA_AUTO = 0,
    FERRY_ARENA_COARSE = 1, /* coarse-grain SVM, which a hold maps */
    FERRY_ARENA_FINE = 2,   /* fine-grain buffer SVM */
    FERRY_ARENA_SYSTEM = 3, /* fine-grain system SVM */
    FERRY_ARENA_OFFSETS = 4 /* a coherent buffer, for any link; kernels cannot follow pointers */
} ferry_arena_kind;

/* The caller links blocks by ferry_ref alone, so FERRY_ARENA_AUTO may choose offsets. */
#define FERRY_ARENA_ALLOW_OFFSETS UINT64_C(0x1)
/* ferry_launch declares the arena only if an argument names it or points into it. The host can then
 * hold it while kernels that do not use it are launched. */
#define FERRY_ARENA_ON_REQUEST UINT64_C(0x2)

typedef struct ferry_arena_params {
    size_t struct_size;
    uint64_t flags;        /* FERRY_ARENA_ALLOW_OFFSETS, FERRY_ARENA_ON_REQUEST */
    ferry_arena_kind kind; /* CLFERRY_ARENA */
    size_t slab_bytes;     /* the least that the arena grows by; 4 MiB */
    size_t max_bytes;      /* of all slabs together; no limit but the device's */
    const char *name;      /* for error messages; copied */
} ferry_arena_params;

/* An open use by the host. This struct will not change. */
typedef struct ferry_arena_hold {
    ferry_arena *arena;
    uint64_t id;
} ferry_arena_hold;

typedef struct ferry_arena_stats {
    size_t struct_size;
    ferry_arena_kind kind;
    uint64_t slabs;
    uint64_t slab_bytes;
    uint64_t blocks;      /* allocated and not freed */
    uint64_t block_bytes; /* of those, after rounding */
    uint64_t peak_block_bytes;
    uint64_t deferred_blocks; /* freed, and waiting for commands that may use them */
    uint64_t maps;
    uint64_t mapped_bytes; /* by all those maps together */
} ferry_arena_stats;

/* `params` may be NULL. Fails with CL_INVALID_OPERATION if the device lacks the kind asked for. The
 * arena may outlive the link. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_create(ferry_link *link,
                                                     const ferry_arena_params *params,
                                                     ferry_arena **out);

/* Waits for the arena's queues, then frees it with all its blocks. On failure, as with an open
 * hold, the arena remains. NULL does nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_destroy(ferry_arena *arena);

/* A block with undefined contents, which never moves. `alignment` is a power of two, or zero for
 * one that suits every OpenCL type whose size divides `size`. Blocks to add a slab. If none is to
 * be had, it waits for freed blocks, and then fails with CL_MEM_OBJECT_ALLOCATION_FAILURE. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_alloc(ferry_arena *arena, size_t size,
                                                    size_t alignment, void **out);

/* Never waits: the block is reused only after the commands now on the arena's queues. Fails with
 * CL_INVALID_VALUE for anything but a live block. A NULL block does nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_free(ferry_arena *arena, void *block);

/* Waits for the arena's queues, then frees every block. Slabs and holds remain. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_reset(ferry_arena *arena);

/* Waits for the arena's queues, and gives the host `size` bytes at `first`, within one block. NULL
 * and FERRY_TO_END stand for the whole arena, with whatever it grows by during the hold. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_acquire(ferry_arena *arena, ferry_access access,
                                                      const void *first, size_t size,
                                                      ferry_arena_hold *hold);

/* Ends a hold, even if it fails. Blocks while coarse-grain memory is unmapped. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_release(const ferry_arena_hold *hold);

/* For a kernel that the caller enqueues on the link's queue; ferry_launch needs no such call.
 * Declares every slab of these SVM arenas, and the caller's own SVM `pointers`, in place of what
 * the kernel had. Bind again after an arena has grown. Fails with CL_INVALID_OPERATION while the
 * host holds a coarse-grain arena. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_bind(ferry_link *link, cl_kernel kernel,
                                                   cl_uint arena_count, ferry_arena *const *arenas,
                                                   cl_uint pointer_count, void *const *pointers);

/* Set stats->struct_size first. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_arena_get_stats(ferry_arena *arena,
                                                        ferry_arena_stats *stats);

/* "auto", "coarse", "fine", "system" or "offsets"; NULL for other values. */
FERRY_API const char *ferry_arena_kind_name(ferry_arena_kind kind);

/* What the host gives FERRY_REF and FERRY_AT. It never changes. */
FERRY_API void *ferry_arena_base(const ferry_arena *arena);

/* The text of <clferry/offset.h>, to put before a program's own source. */
FERRY_API const char *ferry_offset_source(void);

/* For ferry_launch: the base of an arena that the kernel only reads, as a global pointer. */
static inline ferry_arg ferry_arena_in(ferry_arena *arena)
{
    ferry_arg arg = {FERRY_ARG_ARENA_IN, arena, 0, 0};
    return arg;
}

/* The same for an arena that the kernel also writes. */
static inline ferry_arg ferry_arena_inout(ferry_arena *arena)
{
    ferry_arg arg = {FERRY_ARG_ARENA_INOUT, arena, 0, 0};
    return arg;
}

/* What clSetKernelArgSVMPointer takes. */
static inline ferry_arg ferry_pointer(const void *pointer)
{
    ferry_arg arg = {FERRY_ARG_POINTER, pointer, 0, 0};
    return arg;
}

/* Sets no argument. Declares the arena or the SVM allocation that `pointer` points into. */
static inline ferry_arg ferry_declare(const void *pointer)
{
    ferry_arg arg = {FERRY_ARG_DECLARE, pointer, 0, 0};
    return arg;
}

#ifdef __cplusplus
}
#endif

#endif
