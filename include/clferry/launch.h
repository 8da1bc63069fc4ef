/* Launching a kernel on coherent buffers and arenas in one call. */
#ifndef CLFERRY_LAUNCH_H
#define CLFERRY_LAUNCH_H

#include <clferry/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add more. */
typedef enum ferry_arg_kind {
    FERRY_ARG_IN = FERRY_ACCESS_READ,
    FERRY_ARG_INOUT = FERRY_ACCESS_WRITE,
    FERRY_ARG_OUT = FERRY_ACCESS_OVERWRITE,
    FERRY_ARG_VALUE = 4,
    FERRY_ARG_ARENA_IN = 5,
    FERRY_ARG_ARENA_INOUT = 6,
    FERRY_ARG_POINTER = 7,
    FERRY_ARG_DECLARE = 8,
    /* Added to one of the first three. A tile has both. */
    FERRY_ARG_BOX = 16,
    FERRY_ARG_TILE = 32
} ferry_arg_kind;

/* Made by the functions below and in arena.h. This struct will not change. */
typedef struct ferry_arg {
    ferry_arg_kind kind;
    const void *object;
    size_t offset;
    size_t size;
} ferry_arg;

/* As for clEnqueueNDRangeKernel. The dimensions end at the first zero in `global`, and a zero
 * local[0] leaves the work-group size to the driver. This struct will not change. */
typedef struct ferry_ndrange {
    size_t global[3];
    size_t local[3];
    size_t offset[3];
} ferry_ndrange;

/* The most buffer arguments in one launch. */
#define FERRY_LAUNCH_MAX_BUFFERS 128

/* A buffer that the kernel only reads. */
static inline ferry_arg ferry_in(ferry_buffer *buffer)
{
    ferry_arg arg = {FERRY_ARG_IN, buffer, 0, FERRY_TO_END};
    return arg;
}

/* A buffer of which the kernel writes every byte, reading none that it has not written. */
static inline ferry_arg ferry_out(ferry_buffer *buffer)
{
    ferry_arg arg = {FERRY_ARG_OUT, buffer, 0, FERRY_TO_END};
    return arg;
}

/* A buffer that the kernel reads and writes, or writes only in part. */
static inline ferry_arg ferry_inout(ferry_buffer *buffer)
{
    ferry_arg arg = {FERRY_ARG_INOUT, buffer, 0, FERRY_TO_END};
    return arg;
}

/* Narrows one of those three to the bytes that the kernel touches. Its pointer is still to the
 * start of the whole array. */
static inline ferry_arg ferry_part(ferry_arg arg, size_t offset, size_t size)
{
    arg.offset = offset;
    arg.size = size;
    return arg;
}

// Each language warns of the other's casts.
#ifdef __cplusplus
#define CLFERRY_CAST(how, type, value) how<type>(value)
#else
#define CLFERRY_CAST(how, type, value) ((type)(value))
#endif

/* The same for a box, which is read at the launch. */
static inline ferry_arg ferry_boxed(ferry_arg arg, const ferry_box *box)
{
    arg.kind = CLFERRY_CAST(static_cast, ferry_arg_kind, arg.kind | FERRY_ARG_BOX);
    arg.offset = CLFERRY_CAST(reinterpret_cast, uintptr_t, box);
    return arg;
}

/* Gives the kernel a pointer to just that tile, as ferry_buffer_acquire_tile lays it out. */
static inline ferry_arg ferry_tiled(ferry_arg arg, const ferry_box *box)
{
    arg = ferry_boxed(arg, box);
    arg.kind = CLFERRY_CAST(static_cast, ferry_arg_kind, arg.kind | FERRY_ARG_TILE);
    return arg;
}

/* What clSetKernelArg takes: a value, a plain cl_mem, or with NULL local memory. */
static inline ferry_arg ferry_value(const void *value, size_t size)
{
    ferry_arg arg = {FERRY_ARG_VALUE, value, 0, size};
    return arg;
}

/* The same for a variable, which is read at the launch. A coherent buffer does not compile. */
#define FERRY_VALUE(variable) ferry_value(&(variable), CLFERRY_SIZE_OF_VALUE(variable))

/* Acquires the buffers, sets all of the kernel's arguments, enqueues it and releases them. `event`
 * may be NULL. On failure the buffers keep their contents. Blocks only as ferry_buffer_acquire
 * does. As in OpenCL, only one thread at a time may use a kernel object.
 *
 * Arguments may name the same bytes, unless both are written and are different tiles.
 *
 * It also declares the SVM arenas of the link's context to the kernel, in place of any list that
 * the kernel had; ferry_declare adds to them. It fails with CL_INVALID_OPERATION while the host
 * holds a coarse-grain or offset arena that it would give the kernel, and blocks if an offset arena
 * has grown since its last launch. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_launch(ferry_link *link, cl_kernel kernel,
                                               const ferry_ndrange *range, cl_uint arg_count,
                                               const ferry_arg *args, cl_event *event);

/* A launch of `items` work-items in one dimension, with the arguments written out. */
#define FERRY_LAUNCH(link, kernel, items, ...) CLFERRY_LAUNCH(link, kernel, items, __VA_ARGS__)

// The rest serves those macros.
#ifdef __cplusplus
}

#include <type_traits>

template <class T> struct ferry_is_coherent : std::is_same<T, ferry_buffer *> {
};

template <class T> struct ferry_size_of_value {
    static_assert(!ferry_is_coherent<T>::value, "a_coherent_buffer_needs_ferry_in_or_ferry_out");
    static constexpr size_t size = sizeof(T); /* NOLINT(bugprone-sizeof-expression) */
};

template <cl_uint N>
cl_int ferry_launch_list(ferry_link *link, cl_kernel kernel, size_t items,
                         const ferry_arg (&args)[N])
{
    const ferry_ndrange range = {{items, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    return ferry_launch(link, kernel, &range, N, args, nullptr);
}

#define CLFERRY_SIZE_OF_VALUE(variable)                                                            \
    ferry_size_of_value<typename std::remove_cv<__typeof__(variable)>::type>::size
#define CLFERRY_LAUNCH(link, kernel, items, ...)                                                   \
    ferry_launch_list((link), (kernel), (items), {__VA_ARGS__})
#else
#define CLFERRY_SIZE_OF_VALUE(variable)                                                            \
    (sizeof(variable) + 0 * sizeof(struct {                                                        \
                            int a_coherent_buffer_needs_ferry_in_or_ferry_out                      \
                                : __builtin_types_compatible_p(__typeof__(variable),               \
                                                               ferry_buffer *)                     \
                                  ? -1                                                             \
                                  : 1;                                                             \
                        }))
#define CLFERRY_LAUNCH(link, kernel, items, ...)                                                   \
    ferry_launch((link), (kernel), &(ferry_ndrange){.global = {(items)}},                          \
                 sizeof((ferry_arg[]){__VA_ARGS__}) / sizeof(ferry_arg),                           \
                 (ferry_arg[]){__VA_ARGS__}, NULL)
#endif

#endif
