/* Checks inside kernels. A launch that is chosen runs the kernel's twin in its place, and the
 * twin's log is read when it has ended. */
#ifndef CK_TWINS_H
#define CK_TWINS_H

#include "check/core/cache.h"
#include "check/core/compilers.h"
#include "check/core/model/programs.h"
#include "check/core/model/svm.h"
#include "check/core/phases.h"
#include "check/report/text.h"
#include "check/source/twin/twin.h"

/* A kernel function as it is built for one device. */
struct ck_twin {
    const char *name;
    cl_context context;
    cl_device_id device;
    unsigned register_limit; /* or 0 */
    struct fy_quirks quirks;
    bool knows_svm;
    size_t largest_group[CK_DIMENSIONS]; /* powers of two; or 0, for any */
    bool may_be_deep;
    size_t device_bytes;
    struct ck_recipe recipe; /* until it is built */
    uint64_t awaited_until_ns;

    /* Its builder has these until it sets `is_built`. */
    struct ck_twin_text *text;
    cl_program program; /* or NULL, for `reason` */
    enum ck_unchecked reason;
    _Atomic bool is_built;

    cl_mem idle_log; /* one that is still clean, or NULL */
    struct ck_reader *reader;
    unsigned users;
    struct ck_twin *next;
};

enum { CK_REMEMBERED_SHAPES = 512 };

struct ck_sampling {
    uint64_t launches, new_shapes;
    struct ck_shape {
        uint32_t hash;
        bool has_run_original;
    } shapes[CK_REMEMBERED_SHAPES];
    size_t widest_original, widest_twin; /* the largest global size in any dimension */
    unsigned long first_queue;
    bool may_overlap;
};

/* A kernel function of one build of a program. */
struct ck_subject {
    const struct ck_signature *signature;
    bool is_wanted;
    _Atomic uint64_t *counted_in; /* of the tally, or NULL */
    struct ck_sampling sampling;
    uint64_t shadows; /* that its launches have had */
    struct ck_twin *twins;
    struct ck_subject *next;
};

/* An argument as it was at the launch. */
struct ck_given {
    struct ck_argument argument; /* with a copy of its value, and no object */
    const void *handle;
    const char *name, *type;
    struct ck_label label; /* with a noun if it is memory */
    struct ck_extent extent;
    size_t foreign_bytes; /* at the start of the extent: the allocation that ends at the pointer */
    size_t pixels[3];

    struct ck_shadowed *shadowed; /* or NULL */
    struct fy_span unset;         /* its first bytes that had no value, if the twin is told */
    bool is_alone;                /* no other argument shares its root */
    bool is_known_unset;          /* its source alone shows that the kernel uses unset bytes */
};

struct ck_shadow {
    cl_mem buffer;
    struct ck_shadow_head *head; /* with the arguments' marks: before the launch, and then after */
    size_t read_bytes, bytes;    /* of that, and of all */
    bool needs_queue;
};

struct ck_reader {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    unsigned users;
    struct ck_reader *next;
};

/* An SVM allocation that a launch may meet. */
struct ck_listed {
    struct ck_label label;
    struct fy_span span;
    struct ck_where freed;
    bool is_forbidden, is_usm;
};

struct ck_checked_launch {
    struct ck_twin *twin;
    struct ck_subject *subject;
    struct ck_object *program; /* which has the subject */
    struct ck_origin origin;
    struct ck_ndrange range;
    struct ck_given *given;
    struct ck_listed *listed;
    size_t listed_count;
    bool is_list_partial;
    struct ck_addresses declared[CK_DECLARED_LISTS];
    bool reaches_all[CK_USM_KINDS];

    cl_kernel kernel;
    cl_mem log;
    struct ck_shadow shadow;        /* of a deep twin */
    struct ck_command *command;     /* while it is concluded inside its own call; else NULL */
    unsigned users;                 /* its command buffer, and each run that is not yet concluded */
    struct ck_checked_launch *next; /* in a command buffer */
};

/* subjects.c */
CK_LOCKED struct ck_subject *ck_subject_of(struct ck_kernel *kernel);
/* A kernel counts as checked once any launch of it is. */
static inline bool ck_is_checked(const struct ck_subject *subject)
{
    return subject->counted_in == &ck_tally->kernels_checked;
}

CK_LOCKED void ck_count_unchecked(struct ck_subject *subject, enum ck_unchecked reason);
CK_LOCKED void ck_count_checked(struct ck_subject *subject);
/* One that is ready, or NULL after counting why not. The caller is a user of it. */
CK_LOCKED struct ck_twin *ck_twin_for_unlocking(struct ck_subject *subject,
                                                const struct ck_command *launch);

/* sampling.c */
CK_LOCKED bool ck_is_sampled(struct ck_subject *subject, const struct ck_command *launch);

/* build.c. These take long, and much stack. The second is NULL if it fails. */
CK_UNLOCKED void ck_twin_build(struct ck_twin *twin);
cl_program ck_build_text(const struct ck_twin *twin, const char *text, const char *options);

/* macros.c */
/* Directives that say what is known of the driver's macros under these options, for ck_free. */
char *ck_known_macros(struct ck_key compiler, const char *options);
/* Returns whether the driver answered. */
bool ck_ask_about_macros(const struct ck_twin *twin, struct ck_key compiler, const char *options,
                         const struct ck_macro_question *questions);

/* arguments.c. The first is false if some argument cannot be given again. */
CK_LOCKED bool ck_copy_arguments(struct ck_checked_launch *launch,
                                 const struct ck_command *command);
CK_UNLOCKED bool ck_make_kernel(struct ck_checked_launch *launch, cl_kernel original,
                                cl_command_queue own_queue);
void ck_forget_arguments(struct ck_checked_launch *launch);

/* chores.c: what is left to do with the driver once a launch has been made. */
CK_LOCKED void ck_twin_drop(struct ck_twin *twin);
/* Reports what the launch found, if it `has_ended`, and gives up one use of it. */
CK_LOCKED void ck_conclude_unlocking(struct ck_checked_launch *launch, bool has_ended);
/* The same once `event` has ended, which it then releases; without one, unread. */
CK_LOCKED void ck_conclude_later(struct ck_checked_launch *launch, cl_event event);
/* Whether a launch could now be checked without the risk of a wait that never ends. */
CK_LOCKED bool ck_device_is_calm(void);
CK_LOCKED void ck_note_context_ended(const struct ck_object *context);
void ck_note_event_polled(struct ck_event *event, cl_int status);
CK_UNLOCKED void ck_do_chores(void);
extern _Atomic unsigned ck_twins_being_built;
CK_LOCKED void ck_await_builders_at_exit(void);

/* readers.c. The first lasts as long as the twin, and is NULL if the driver gives none. */
CK_LOCKED cl_command_queue ck_own_queue_unlocking(struct ck_twin *twin);
CK_LOCKED void ck_release_idle_readers_unlocking(void);
/* These wait, and return whether the command succeeded. The first releases its event. */
bool ck_finish_own(cl_command_queue queue, cl_event event);
bool ck_read_own(cl_command_queue queue, cl_mem buffer, void *contents, size_t bytes);

/* shadow.c */
CK_LOCKED void ck_plan_shadow(struct ck_checked_launch *launch, const struct ck_enqueue *enqueue);
bool ck_create_shadow(struct ck_shadow *shadow, cl_context context, cl_command_queue queue);
CK_LOCKED void ck_forget_shadow(struct ck_shadow *shadow);
bool ck_watched_every_group(const struct ck_shadow_head *head);
bool ck_was_checked_whole(const struct ck_checked_launch *launch);

/* footprints.c */
CK_LOCKED void ck_apply_footprints(const struct ck_checked_launch *launch,
                                   struct ck_command *command);

/* verdict.c. Returns whether its footprint is that of a sound launch. */
CK_LOCKED bool ck_judge_log(const struct ck_checked_launch *launch, const struct ck_log *log);

#endif
