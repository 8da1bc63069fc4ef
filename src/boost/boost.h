/* The layer of `clferry boost`.
 *
 * A boosted transfer runs from start to end inside the program's call. It waits for its turn on
 * the program's queue, keeps other threads' commands off that queue, and has the library move the
 * bytes on queues of its own. Commands from callbacks cannot be kept off, so where there may be any
 * the bytes go through a scratch buffer (whole.h). A medium transfer is bounced (bounce.h) once
 * its turn has come. Whatever goes wrong on the way, the program's own call is made instead, so
 * every error code is the driver's.
 *
 * Locks: an engine's, then bo_lock. No driver call is made under bo_lock. */
#ifndef BO_BOOST_H
#define BO_BOOST_H

#include "layer/calls.h"

#include "base/system.h"
#include "boost/tally.h"
#include "lib/transfer/link.h"
#include "lib/transfer/request.h"

#define BO_QUERY(call, object, name, value)                                                        \
    (bo_below.call(object, name, sizeof(__typeof__(value)), &(value), NULL) == CL_SUCCESS)

/* entry.c */

extern cl_icd_dispatch bo_below;
extern struct fy_driver bo_driver; /* the same calls, for the library */
extern struct bo_tally *bo_tally;
extern ferry_path bo_forced_path;
extern size_t bo_smallest_bytes; /* of a transfer that may be boosted */
extern pthread_mutex_t bo_lock;  /* guards every table of the layer */
/* Once set, nothing more is boosted, and no link is touched. */
extern atomic_bool bo_is_off;
extern atomic_bool bo_library_has_run;
extern bool bo_is_counting; /* for a summary */

void bo_count(enum bo_way way, size_t bytes, enum bo_outcome outcome);

/* choice.c: which path pays. An engine is what the layer keeps for a device in a context. */

enum { BO_TRIAL_SIZES = 5 };

/* Nanoseconds per byte of the program's own transfers, the best seen; zero until then. */
struct bo_trial {
    double plain, staged;
    unsigned runs;

    /* For the summary. The plain timings include calls that were left to the driver. */
    unsigned plain_timings;
    double least_plain, tuned_plain;
    double boosted_bytes, boosted_ns; /* in all */
    int64_t claimed_ns;               /* as saved by those, in the tally */
};

struct bo_engine {
    cl_context context;
    cl_device_id device;
    struct fy_quirks quirks;
    LIST_ENTRY(bo_engine) entry;

    pthread_rwlock_t in_use; /* read: by a transfer; write: to close the link */
    ferry_link *_Atomic link;
    atomic_bool is_broken;
    _Atomic uint64_t bytes, medium_bytes; /* of large transfers so far, and of medium ones */
    _Atomic uint64_t tunable_bytes;       /* the large reads and writes of buffers among them */
    /* How long the driver's non-blocking call last stalled its caller, in nanoseconds per byte. */
    _Atomic double stall[FY_DIRECTIONS];

    pthread_mutex_t lock; /* guards the trials, and opening the link */
    struct bo_trial trials[FY_OBJECTS][FY_DIRECTIONS][BO_TRIAL_SIZES];
};

struct bo_choice {
    ferry_path path;          /* FERRY_PATH_AUTO: the engine must be prepared first */
    bool is_baseline;         /* the plain call, to be timed */
    double plain_ns, path_ns; /* zero where unknown */
    bool is_put_off;          /* the engine lacks what it may not allocate just now */
};

/* Without `quirks`, which could not be read, nothing is boosted. */
struct bo_engine *bo_engine_create(cl_context context, cl_device_id device,
                                   const struct fy_quirks *quirks);
void bo_engine_destroy(struct bo_engine *engine);
/* Unless a transfer is using it. */
void bo_engine_close_link(struct bo_engine *engine);

/* Calls `work` with a deep stack, and with the link kept from closing. False if it could not. */
bool bo_engine_call(struct bo_engine *engine, void (*work)(void *), void *argument);
/* Keeps the tray for reuse, or else destroys it. `engine` may be NULL. */
void bo_engine_take_tray(struct bo_engine *engine, struct fy_tray *tray);
/* Whether creations and maps are the layer's to make, rather than the driver's. */
bool bo_engine_avoids_pinning(const struct bo_engine *engine);

/* Counts a large transfer. False while too little has moved to be worth a look. */
bool bo_engine_count(struct bo_engine *engine, size_t bytes, bool tuning_would_help);
/* Makes no driver call. Without `may_allocate` it makes do with what the engine has. */
struct bo_choice bo_engine_choose(struct bo_engine *engine, const struct fy_request *request,
                                  bool may_allocate);
void bo_engine_open(struct bo_engine *engine);
/* Opens or tunes the link, whichever is due. */
void bo_engine_prepare(struct bo_engine *engine);
/* Pins the ring ahead of a staged transfer, so that this is not taken for the path's speed. */
void bo_engine_pin(ferry_link *link);
/* A blocking plain call took so long, perhaps with commands before it. */
void bo_engine_note_plain(struct bo_engine *engine, const struct fy_request *request, uint64_t ns);
void bo_engine_learn(struct bo_engine *engine, const struct fy_request *request,
                     const struct bo_choice *choice, uint64_t ns);

/* Whether a non-blocking call gains more by finishing at once than the program loses by it. */
bool bo_early_finish_pays(struct bo_engine *engine, const struct fy_request *request,
                          const struct bo_choice *choice, uint64_t overlap_ns);
/* How long the calling thread went on by itself after its latest such call. */
uint64_t bo_overlap_ns(enum fy_direction direction);
/* The calling thread is back from a large non-blocking call, or is about to wait for the device. */
void bo_overlap_begins(enum fy_direction direction);
void bo_overlap_ends(void);

/* queues.c: the program's queues and contexts, and who is using them. */

struct bo_queue;

/* One call's use of a queue. */
struct bo_access {
    struct bo_queue *queue; /* NULL if the layer does not know it */
    struct bo_engine *engine;
    uint64_t serial;
    bool is_alone; /* no other call was under way when it began */
    bool in_order, is_profiled;
};

void bo_hook_queues(cl_icd_dispatch *hooks);
/* For the device that a new object is most likely for. NULL if that cannot be told. */
struct bo_engine *bo_engine_of_context(cl_context handle);
/* Waits while the queue is closed. */
struct bo_access bo_access_begin(cl_command_queue handle, bool launches);
/* `drained`: all that was enqueued before the access has ended. */
void bo_access_end(const struct bo_access *access, bool drained);
/* Makes other accesses wait. Fails if there has been one since this one began, or may be one from a
 * callback, which must not wait. */
bool bo_queue_close(const struct bo_access *access);
void bo_queue_open(const struct bo_access *access);
/* For a thread that has just made bo_callbacks_may_run true. */
void bo_await_open_queues(void);
/* Whether any kernel may be running, those of the accessed queue aside if `except_own`. */
bool bo_kernels_may_run(const struct bo_access *access, bool except_own);

/* commands.c */

void bo_hook_commands(cl_icd_dispatch *hooks);

/* hazards.c: what could make a wait inside the layer last for ever. */

void bo_hook_hazards(cl_icd_dispatch *hooks);
bool bo_is_in_callback(void);
bool bo_callbacks_may_run(void);
bool bo_may_wait(bool blocking);
/* A driver may wait for running kernels when it pins or frees memory, and they for the host. */
bool bo_may_allocate(const struct bo_access *access, bool except_own);
/* The program has commands or callbacks that the layer cannot follow. */
extern atomic_bool bo_lost_track;

/* A non-blocking call has been complete on its return, and so have the commands before it. */
extern atomic_bool bo_has_finished_early;

/* stack.c */

/* Calls `work` where it has a deep stack, on another thread if need be. False if it could not. */
bool bo_call_deep(void (*work)(void *), void *argument);

/* pinned.c: host memory that the driver knows. These hooks go on top of those of commands.c. */

void bo_hook_pinned(cl_icd_dispatch *hooks);
bool bo_is_pinned(const char *begin, size_t size);
/* The context of the one SVM allocation that holds the range, or NULL. Small ones are not known. */
cl_context bo_svm_context(const void *begin, size_t size);
/* The program may have memory from an extension, so that any pointer could be such. */
extern atomic_bool bo_has_unseen_memory;
/* It has had memory of any size through which it might signal a running kernel. */
extern atomic_bool bo_shares_memory;

/* events.c: the types and the profiling times of our events. */

void bo_hook_events(cl_icd_dispatch *hooks);
/* The spans run from the call's start to its turn, and from there to now. */
void bo_events_retime(cl_event head, cl_event stamp, uint64_t waited_ns, uint64_t ran_ns);
void bo_events_retype(cl_event event, cl_command_type type);
void bo_events_retain(cl_event event);
void bo_events_release(cl_event event);

/* objects.c, creations.c and maps.c */

void bo_hook_objects(cl_icd_dispatch *hooks);
void bo_hook_creations(cl_icd_dispatch *hooks);
void bo_hook_maps(cl_icd_dispatch *hooks);
void bo_free_abandoned_mappings(void);

/* pins/pins.c: the arrays of --keep-pinned. */

cl_int bo_pins_start(void);
bool bo_pins_are_wanted(void);
/* A transfer has just ended, inside its call. Its memory may get a pin. */
void bo_pins_note(const struct fy_request *request);
/* Whether a pin holds all of the range. One that holds only a part is dropped. */
bool bo_pins_hold(const void *begin, size_t size);
void bo_pins_drop(const void *begin, size_t size);
void bo_pins_drop_of(const ferry_link *link);
void bo_pins_drop_stale(void);
extern atomic_bool bo_pins_may_be_stale;

/* Comes before any call through which the driver could reach the host's memory. */
static inline void bo_pins_sweep(void)
{
    if (bo_pins_may_be_stale)
        bo_pins_drop_stale();
}

/* transfers.c, arguments.c and run.c */

/* A read or write as the program asked for it. */
struct bo_call {
    cl_command_queue queue;
    cl_bool blocking;
    struct fy_waits waits;
    cl_event *event;
    size_t bytes;
    enum bo_way way;
    struct fy_request request;
    struct bo_access access;
    uint64_t called_ns, overlap_ns;
    enum bo_outcome outcome;
    struct fy_bounce bounce; /* of a medium one */
    bool is_done;            /* and its event is handed out */
};

void bo_hook_transfers(cl_icd_dispatch *hooks);
/* Completes the request from the driver's facts. False unless the call is certainly valid. */
bool bo_check(struct bo_call *call);
/* Sets `outcome` and `is_done`. */
void bo_run(struct bo_call *call);

#endif
