/* The layer of `clferry boost`.
 *
 * A boosted transfer runs from start to end inside the program's call. It waits for its turn on
 * the program's queue, keeps other threads' commands off that queue, and has the engine move the
 * bytes on queues of its own. Whatever goes wrong on the way, the program's own call is made
 * instead, so every error code is the driver's.
 *
 * Locks: a station's, then bo_lock. No driver call is made under bo_lock. */
#ifndef BO_BOOST_H
#define BO_BOOST_H

#include "layer/calls.h"

#include "boost/tally.h"
#include "lib/transfer/link.h"
#include "lib/transfer/request.h"

/* entry.c */

extern cl_icd_dispatch bo_below;
extern struct fy_driver bo_driver; /* the same calls, for the engine */
extern struct bo_tally *bo_tally;
extern ferry_path bo_forced_path;
extern size_t bo_smallest_bytes; /* of a large transfer */
extern pthread_mutex_t bo_lock;  /* guards every table of the layer */
/* Once set, nothing more is boosted, and no link is touched. */
extern atomic_bool bo_is_off;
extern atomic_bool bo_engine_has_run;

/* choice.c: which path pays. A station is what the layer keeps for a device in a context. */

enum { BO_TRIAL_SIZES = 5 };

/* Nanoseconds per byte of the program's own transfers, the best seen; zero until then. */
struct bo_trial {
    double plain, staged;
    unsigned runs;
};

struct bo_station {
    cl_context context;
    cl_device_id device;
    LIST_ENTRY(bo_station) entry;

    pthread_rwlock_t in_use; /* read: by a transfer; write: to close the link */
    ferry_link *_Atomic link;
    atomic_bool is_broken;
    _Atomic uint64_t bytes; /* of large transfers so far */
    /* How long the driver's non-blocking call last held its caller, in nanoseconds per byte. */
    _Atomic double held[FY_DIRECTIONS];

    pthread_mutex_t lock; /* guards the trials, and opening the link */
    struct bo_trial trials[2][FY_DIRECTIONS][BO_TRIAL_SIZES]; /* for buffers, and for images */
};

struct bo_plan {
    ferry_path path;          /* FERRY_PATH_AUTO: the station must be prepared first */
    bool is_baseline;         /* the plain call, to be timed */
    double plain_ns, path_ns; /* zero where unknown */
    bool is_put_off;          /* the station lacks what it may not allocate just now */
};

struct bo_station *bo_station_create(cl_context context, cl_device_id device);
void bo_station_destroy(struct bo_station *station);
/* Unless a transfer is using it. */
void bo_station_close_link(struct bo_station *station);

/* Counts a transfer. False while too little has moved to be worth a look. */
bool bo_station_count(struct bo_station *station, size_t bytes);
/* Makes no driver call. Without `may_allocate` it makes do with what the station has. */
struct bo_plan bo_station_plan(struct bo_station *station, const struct fy_request *request,
                               bool may_allocate);
/* Opens or tunes the link, whichever is due. */
void bo_station_prepare(struct bo_station *station);
/* Pins the ring ahead of a staged transfer, so that this is not taken for the path's speed. */
void bo_station_pin(ferry_link *link);
void bo_station_learn(struct bo_station *station, const struct fy_request *request,
                      const struct bo_plan *plan, uint64_t ns);

/* Whether a non-blocking call gains more by finishing at once than the program loses by it. */
bool bo_early_finish_pays(struct bo_station *station, const struct fy_request *request,
                          const struct bo_plan *plan);
/* The calling thread is back from a large non-blocking call, or is about to wait for the device. */
void bo_overlap_begins(enum fy_direction direction);
void bo_overlap_ends(void);

/* queues.c: the program's queues and contexts, and who is using them. */

struct bo_queue;

/* One call's use of a queue. */
struct bo_visit {
    struct bo_queue *queue; /* NULL if the layer does not know it */
    struct bo_station *station;
    uint64_t serial;
    bool is_alone; /* no other call was under way when it began */
    bool in_order, is_profiled;
};

void bo_hook_queues(cl_icd_dispatch *hooks);
/* Waits while the queue is closed. */
struct bo_visit bo_visit_begin(cl_command_queue handle, bool launches);
/* `drained`: all that was enqueued before the visit has ended. */
void bo_visit_end(const struct bo_visit *visit, bool drained);
/* Holds other visitors back. Fails if there has been one since this visit began. */
bool bo_queue_close(const struct bo_visit *visit);
void bo_queue_open(const struct bo_visit *visit);
/* Whether any kernel may be running, those of the visited queue aside if `except_own`. */
bool bo_kernels_may_run(const struct bo_visit *visit, bool except_own);

/* commands.c */

void bo_hook_commands(cl_icd_dispatch *hooks);

/* hazards.c: what could make a wait inside the layer last for ever. */

void bo_hook_hazards(cl_icd_dispatch *hooks);
bool bo_is_in_callback(void);
bool bo_callbacks_may_run(void);
bool bo_may_wait(bool blocking);
/* The program has commands or callbacks that the layer cannot follow. */
extern atomic_bool bo_lost_track;

/* pinned.c: host memory that the driver knows. These hooks go on top of those of commands.c. */

void bo_hook_pinned(cl_icd_dispatch *hooks);
bool bo_is_pinned(const char *begin, size_t size);
/* The program may have memory from an extension, so that any pointer could be such. */
extern atomic_bool bo_has_unseen_memory;
/* It has had memory of any size through which it might signal a running kernel. */
extern atomic_bool bo_shares_memory;

/* times.c: the profiling times of boosted transfers. */

void bo_hook_times(cl_icd_dispatch *hooks);
/* The spans run from the call's start to its turn, and from there to now. */
void bo_times_record(cl_event head, cl_event tail, uint64_t waited_ns, uint64_t ran_ns);
void bo_times_retain(cl_event event);
void bo_times_release(cl_event event);

/* transfers.c, arguments.c and carry.c */

/* A read or write as the program asked for it. */
struct bo_call {
    cl_command_queue queue;
    cl_bool blocking;
    struct fy_waits waits;
    cl_event *event;
    size_t bytes;
    struct fy_request request;
    struct bo_visit visit;
};

void bo_hook_transfers(cl_icd_dispatch *hooks);
/* Completes the request from the driver's facts. False unless the call is certainly valid. */
bool bo_check(struct bo_call *call);
/* True if the transfer is complete and its event is handed out. `outcome` is set either way. */
bool bo_carry(struct bo_call *call, enum bo_outcome *outcome);

#endif
