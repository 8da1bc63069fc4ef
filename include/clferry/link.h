/* A link joins the library to one of the caller's command queues. */
#ifndef CLFERRY_LINK_H
#define CLFERRY_LINK_H

#include <clferry/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_link ferry_link;

/* The ways that bytes can travel. Later versions may add more. */
typedef enum ferry_path {
    FERRY_PATH_AUTO = 0,      /* whichever was measured to be fastest */
    FERRY_PATH_PLAIN = 1,     /* the driver's own call */
    FERRY_PATH_MAP = 2,       /* map the buffer, copy on several threads, unmap */
    FERRY_PATH_ZERO_COPY = 3, /* the pointer is the buffer's own CL_MEM_USE_HOST_PTR storage */
    FERRY_PATH_PINNED = 4,    /* the pointer is pooled or registered memory */
    FERRY_PATH_IN_PLACE = 5,  /* the caller's memory, pinned for one transfer */
    FERRY_PATH_STAGED = 6     /* a ring of pinned memory, filled or drained by several threads */
} ferry_path;

/* The length of arrays indexed by ferry_path. */
#define FERRY_PATH_SLOTS 16

/* Never hold the caller's queue on a user event, a gate. Without this flag a gate is the last
 * resort of an acquire or a ferry_copy that seems to wait for a user event of the caller's. With it
 * such a call blocks until that event is set. */
#define FERRY_LINK_NO_GATING UINT64_C(0x1)
/* Neither read nor write the tuning cache. */
#define FERRY_LINK_NO_CACHE UINT64_C(0x2)
/* Let the tuner choose FERRY_PATH_IN_PLACE. The caller promises that no memory it transfers backs
 * a CL_MEM_USE_HOST_PTR buffer, since OpenCL forbids two such buffers to overlap. */
#define FERRY_LINK_ALLOW_IN_PLACE UINT64_C(0x4)
/* Let non-blocking calls and acquires return at once, by holding the queue on a gate. The caller
 * promises that nobody releases an object that a command behind a gate uses. Libraries that share
 * the queue, such as CLBlast, do. Ignored on a driver that cannot be gated. */
#define FERRY_LINK_ALLOW_GATING UINT64_C(0x8)

/* A zero field takes its value from the environment variable named, or else the default. */
typedef struct ferry_link_params {
    size_t struct_size;
    uint64_t flags;              /* FERRY_LINK_* */
    ferry_path path;             /* CLFERRY_PATH: a path to force */
    uint32_t max_threads;        /* CLFERRY_THREADS: threads that copy for one transfer */
    size_t staging_budget_bytes; /* CLFERRY_STAGING_BUDGET: for all links of the device together */
    size_t pinned_budget_bytes;  /* CLFERRY_PINNED_BUDGET: pooled plus registered host memory */
    size_t pool_budget_bytes;    /* CLFERRY_POOL_BUDGET: idle device buffers kept for reuse */
    size_t device_budget_bytes;  /* CLFERRY_DEVICE_BUDGET: for coherent buffers and streams */
    const char *cache_directory; /* CLFERRY_CACHE: where measurements are kept; copied */
    const char *name;            /* for error messages; copied */
} ferry_link_params;

typedef struct ferry_link_stats {
    size_t struct_size;
    uint64_t transfers[FERRY_PATH_SLOTS]; /* reads and writes, by the path that they took */
    uint64_t bytes[FERRY_PATH_SLOTS];
    uint64_t copies; /* by ferry_copy, counted on the destination */
    uint64_t copied_bytes;
    uint64_t fallbacks;     /* times that the wanted path was not to be had */
    uint64_t failures;      /* transfers that failed after they were accepted */
    uint64_t tuning_ns;     /* spent measuring; zero if the cache or another link had the figures */
    uint64_t staging_bytes; /* pinned for staging, by all links of the device */
    uint64_t pinned_bytes;  /* pooled and registered host memory, idle or not */
    uint64_t pinned_idle_bytes;
    uint64_t pin_failures; /* requests that the driver or the budget refused to pin */
    uint64_t pool_bytes;   /* pooled device buffers, idle or not */
    uint64_t pool_idle_bytes;
    uint64_t pool_hits; /* ferry_mem_alloc calls served by reuse */
    uint64_t pool_misses;
    uint64_t resident_bytes; /* of coherent buffers and streams, on the link's device */
    uint64_t tray_bytes;     /* pinned for images and medium transfers, and kept for the next */
} ferry_link_stats;

/* The queue may be in-order or out-of-order. It stays the caller's, who can go on using it; the
 * link retains it. `params` may be NULL. Fails with CL_INVALID_VALUE on a bad parameter or
 * environment variable. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_create(cl_command_queue queue,
                                                    const ferry_link_params *params,
                                                    ferry_link **out);

/* Waits for the link's transfers, so any user event that they wait for must be set, and saves the
 * bytes of coherent buffers that only it holds. Then frees the link with all that it handed out or
 * registered. If it still holds a coherent buffer, or saving fails, the link remains, so that
 * nothing is lost. NULL does nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_try_destroy(ferry_link *link);

/* ferry_link_try_destroy, for callers who do not need its status. If the link has open holds it is
 * destroyed when the last of them ends, and may be used for nothing else. */
FERRY_API void ferry_link_destroy(ferry_link *link);

/* clFinish on the link's queue. Returns the code of the first non-blocking transfer that failed on
 * the library's threads since the previous call, and gives its cause to ferry_last_error. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_finish(ferry_link *link);

/* Forces a path for later transfers, or with FERRY_PATH_AUTO stops forcing. A transfer that the
 * forced path cannot serve takes the plain call. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_set_path(ferry_link *link, ferry_path path);

/* The path of the latest read or write, or FERRY_PATH_AUTO before the first. A non-blocking
 * transfer is sure to show, here and in the statistics, once it is complete. */
FERRY_API ferry_path ferry_link_last_path(const ferry_link *link);

/* "auto", "plain", "map", "zero-copy", "pinned", "in-place" or "staged"; NULL for other values. */
FERRY_API const char *ferry_path_name(ferry_path path);

/* Measures the paths now and refreshes the cache. Blocks for a fraction of a second. Optional:
 * the first large transfer does the same unless the cache has the figures. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_tune(ferry_link *link);

/* Gives back idle staging memory, pinned blocks and device buffers. May block briefly. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_trim(ferry_link *link);

/* Set stats->struct_size first. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_link_get_stats(ferry_link *link, ferry_link_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
