/* Makes up a legal OpenCL program from a seed, runs it, and compares all that it sees with a model.
 *
 * A worker is a thread. It runs episodes: each creates a few objects, takes random steps, waits,
 * compares and releases. Workers share queues but no data.
 * An object is a buffer or an SVM allocation. Its commands are all ordered, so the model applies
 * each to the object's expected bytes as it is enqueued.
 * A region is host memory with expected bytes of its own and a record of what may be touched.
 * A block is a region that the worker allocated, and a view is one that a map returned.
 * A gate is a user event. A worker sets its own before it waits for anything.
 * A command has ended, here, once a synchronisation point has told the worker so. No choice depends
 * on timing, so a seed always gives each worker the same steps. */
#ifndef GENERATOR_H
#define GENERATOR_H

#include "common.h"

#include <pthread.h>
#include <semaphore.h>

enum { MAX_COMMANDS = 64, MAX_OBJECTS = 4, MAX_BLOCKS = 48, MAX_QUEUES = 5, GROUP = 16 };
enum { LARGEST = 320 << 10, STACK_SPACE = 6 * PAGE };

typedef uint64_t commands; /* a set of an episode's commands */

struct rows {
    size_t offset, size, count, pitch;
};

enum access { NO_ACCESS, LOADS, LOADS_AND_STORES };

struct region {
    uint8_t *bytes, *expected;
    size_t size;
    struct rows lent; /* to OpenCL, until the borrowers have ended */
    commands borrowers;
    enum access access;                       /* to the other bytes */
    enum access lent_access, returned_access; /* to those rows, until then and afterwards */
};

enum block_kind { HEAP, HEAP_PAGES, MAPPED_PAGES, STACK, READ_ONLY_PAGES, PINNED, SVM_BLOCK };

struct block {
    struct region region;
    enum block_kind kind;
    cl_mem pinned_buffer;
    bool stays; /* until the episode ends */
};

enum object_kind { PLAIN, WRAPPED, SUB_BUFFER, COARSE_SVM, FINE_SVM };

struct object {
    enum object_kind kind;
    cl_mem mem;
    uint8_t *host; /* a wrapped buffer's storage, or the SVM */
    uint8_t *expected;
    bool *stale; /* for each byte of storage, whether the buffer may have a newer one */
    size_t size;
    commands users;
    struct region view; /* with no bytes unless it is mapped */
    bool view_is_undefined;
    bool awaits_deletion;
    sem_t deleted;
};

struct callback {
    struct worker *worker;
    const struct command *command;
    cl_int awaited;
    atomic_int calls;
    pthread_mutex_t lock;
};

struct queue {
    cl_command_queue handle;
    bool in_order, shared;
    commands enqueued, before_next;
};

struct command {
    struct queue *queue;
    cl_command_type type;
    cl_bool blocking;
    cl_uint wait_count;
    cl_event wait_list[MAX_COMMANDS], *waits;
    cl_event event, *event_out;
    commands self, listed, earlier; /* `earlier` is all that it follows, `listed` its wait list */
    int gate;                       /* the number of the last gate that it follows, or 0 */
    cl_int last_status;
    const struct region *target; /* of a read, for a callback to compare */
    struct rows unmapped;        /* of an unmap's object */
    struct callback callback;
};

#define WAITS_OF(command) (command)->wait_count, (command)->waits, (command)->event_out

struct episode {
    struct command commands[MAX_COMMANDS];
    struct object objects[MAX_OBJECTS];
    struct block blocks[MAX_BLOCKS];
    struct queue queues[MAX_QUEUES];
    int command_count, object_count, block_count, queue_count;
    commands ended;
    const struct queue *unflushed; /* has had a command, and nothing was flushed since */
    cl_mem parent;                 /* of the sub-buffers */
    cl_event gate;                 /* if it is unset */
    int gates_made, callbacks_set;
    uint8_t *stack;
    size_t stack_used;
    char history[64 << 10]; /* its trace, which a failure prints */
    size_t history_size;
};

struct worker {
    int number;
    unsigned episode_number;
    const char *step;
    uint64_t random;
    cl_kernel scramble, combine;
    cl_kernel replaced[2 * MAX_COMMANDS]; /* released when no gate holds their launches back */
    int replaced_count;
    cl_command_queue queues[MAX_QUEUES], pinning_queue;
    int file; /* what system calls copy through */
    uint8_t *scratch;
    bool has_no_descriptors, is_in_handler;
    atomic_int gates_set;
    sem_t called_back, errand_done;
    struct episode episode;
};

/* Whose steps this thread takes, and that worker's episode. */
extern _Thread_local struct worker *me;
#define NOW (&me->episode)

/* main.c */
extern uint64_t seed;
extern bool tracing;
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns once every worker that runs beside this one has called it. */
void meet_other_workers(void);
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fails if nothing is posted within a minute. */
void take(sem_t *semaphore, const char *awaited);
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fail("%s:%d: not so: %s", __FILE__, __LINE__, #condition))

/* random.c */
void seed_episode(void);
size_t below(size_t limit);
bool one_in(size_t n);
void randomise(uint8_t *bytes, size_t size);
size_t random_size(void); /* a multiple of GROUP */
struct rows random_range(size_t size);

/* driver.c: what the driver lacks or gets wrong without any help, and so is not generated. */
extern struct driver {
    bool out_of_order, coarse_svm, fine_svm, refuses_concurrent_svm, releases_deadlock;
    bool flush_hides_commands, waiting_locks_queue, statuses_lag, listed_statuses_lag;
    bool cannot_unmap_early, drops_resized_mappings, ends_empty_commands_early;
    bool deletes_late, maps_are_transfers;
    bool forbids_libc_threads, delays_signals; /* or rather, ThreadSanitizer does */
} driver;
void study_driver(bool has_threads);

/* episode.c */
void run_episode(void);
void print_step_counts(void);

/* order.c */
void choose_queues(void);
/* Chooses a queue and what to wait for, so that the command follows the objects' earlier ones. */
struct command *begin_command(cl_command_type type, struct object *first, struct object *second);
void allow_blocking(struct command *command);
void end_command(struct command *command, cl_int status);
void wait_for(commands wanted);
bool have_ended(commands some);
struct command *random_command(void); /* with an event of its own, or NULL */
void make_gate(void);
void set_gate(void);
void flush_queue(const struct queue *queue);
void enqueue_barrier(void);
void release_events(void);
/* No object may be released while a command of any thread waits for a gate. */
void begin_releases(void);
void end_releases(void);

/* statuses.c */
void poll_statuses(void);
void poll_until_complete(void);
void set_callback(struct command *command);
void await_callbacks(void);

/* regions.c */
void compare(const uint8_t *bytes, const uint8_t *expected, size_t size);
void store_new_bytes(uint8_t *bytes, uint8_t *expected, size_t size);
void touch_object(struct object *object);
void touch_everything(void);

/* blocks.c */
enum purpose { SOURCE, TARGET, STORAGE };
/* The rows' offset is chosen here. */
struct block *new_block(enum purpose purpose, struct rows *rows);
void free_idle_blocks(void);
void free_blocks(void);

/* objects.c */
void create_objects(void);
struct object *random_object(void);
bool is_svm(const struct object *object);
void mark_stale(struct object *object, struct rows rows, bool stale);
void release_objects(void);

/* transfers.c */
void read_rows(struct object *object, struct rows rows);
void write_rows(struct object *object, struct rows rows);
void transfer_on_idle_queue(void);
void read_range(void);
void write_range(void);
void read_rectangle(void);
void write_rectangle(void);
void refresh_storage(void);
void publish_storage(void);

/* device_work.c */
void build_kernels(void);
void create_kernels(struct worker *worker);
void forget_arguments(void);
void fill_range(void);
void copy_range(void);
void launch_kernel(void);

/* maps.c */
void map_range(void);
void unmap(struct object *object);
/* Unmaps it unless a command may use it as it is. */
void prepare_for_command(struct object *object, bool command_writes);

/* signals.c */
void start_signals(void);
void stop_signals(void);
void take_own_signals(void);
/* Each returns once the step is done. */
void on_small_stack(void (*step)(void));
void with_signals_blocked(void (*step)(void));
void in_signal_handler(void (*step)(void));
void on_timer_thread(void (*step)(void));

/* descriptors.c */
void limit_descriptors(void);
int spare_descriptors(void);
void without_spare_descriptors(void (*work)(void));

#endif
