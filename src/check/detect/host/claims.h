/* A claim is what OpenCL has on the program's addresses: a transfer in flight, the storage of a
 * CL_MEM_USE_HOST_PTR object, a mapping, or SVM. Before a claim changes, its tripwires are cleared,
 * so that what they find is judged by the old state. */
#ifndef CK_CLAIMS_H
#define CK_CLAIMS_H

#include "check/core/model/svm.h"
#include "check/core/phases.h"

struct ck_tripwire;

/* Whether OpenCL has any claim on those addresses. */
CK_LOCKED bool ck_is_claimed(struct fy_span span);

/* Of a root whose bytes the host can reach. */
struct ck_exposed {
    struct ck_state state;
    struct ck_memory *root;
    struct ck_tripwire *tripwires;
    bool is_sampled; /* its last command was */
    bool renew_when_idle;
    struct ck_reminder idle;
    /* A store through a read-only mapping of staging memory, which matters once a command reads. */
    struct ck_where doubtful_store;
    struct ck_origin doubtful_map;
    /* Of fine-grain SVM: what the kernel of that moment was seen to write. */
    struct ck_spans written;
    struct ck_moment written_by;
    struct fy_span first_touched; /* of those bytes, by the host */
};

/* The first makes one if there is none, and the second returns NULL. */
CK_LOCKED struct ck_exposed *ck_exposed_of(struct ck_memory *root);
struct ck_exposed *ck_exposed_find(const struct ck_memory *root);
/* Reports the stores that they find. */
CK_LOCKED void ck_clear_root_tripwires(const struct ck_memory *root);
/* Once nothing is pending on it, its tripwires are renewed or, if it is dead, its claims end. */
CK_LOCKED void ck_await_idle(struct ck_exposed *exposed);

/* Programs map such a buffer only to get pinned memory, and never look at its own contents. */
static inline bool ck_is_staging(const struct ck_memory *root)
{
    return !root->host && !root->defined.count;
}

/* Of a command that names host memory, or that was sampled. */
struct ck_host_command {
    struct ck_state state;
    struct {
        bool undisturbed; /* it was watched, and the host had not stored to it */
        uint64_t scope;   /* the stack frame that it lies in, or 0 */
    } sides[2];
    bool is_sampled;
    bool wants_end; /* it should really end before it is watched, as the driver may touch the memory
                     */
    bool may_run_on; /* it may be waiting for the host, so it is not worth a long wait */
    struct ck_snapshot *before[4]; /* of memory that a kernel may write, for its first uses */
};

CK_LOCKED struct ck_host_command *ck_host_command_of(struct ck_command *command);
/* A zeroed one if it has none. */
const struct ck_host_command *ck_host_command_find(const struct ck_command *command);

extern CK_GUARDED struct ck_ranges ck_transfers;

/* The host's side of a non-blocking transfer, until the program has seen it end. */
struct ck_transfer {
    struct ck_range range;
    struct fy_region bytes;
    bool stores;   /* the command writes the host's memory */
    bool admitted; /* no user event holds it back */
    bool failed;
    bool ended; /* and kept only because it failed or was polled */
    bool is_sampled;
    struct ck_origin origin;
    struct ck_label object;
    const struct ck_object *context;
    uint64_t scope;
    struct ck_reminder reminder;
    struct ck_tripwire *tripwires;
};

/* For a placed command. Each takes the place of an equal one that precedes it. */
CK_LOCKED void ck_transfers_add(const struct ck_command *command);
/* The one of that command which starts at `begin`, or NULL. */
struct ck_transfer *ck_transfer_of(struct ck_moment moment, uintptr_t begin);
CK_LOCKED void ck_transfer_remove(struct ck_transfer *transfer);

extern CK_GUARDED struct ck_ranges ck_host_buffers;

enum ck_host_buffer_state { CK_BACKING, CK_STORAGE_LOST, CK_BUFFER_DELETED };

struct ck_writer {
    struct ck_origin origin;
    struct ck_kernel_access access;
};

/* The storage of a CL_MEM_USE_HOST_PTR object. */
struct ck_host_buffer {
    struct ck_range range;
    struct ck_memory *memory; /* the object that was created on it */
    enum ck_host_buffer_state state;
    uint64_t scope;
    struct ck_where first_use, lost;
    /* In the root's offsets: what commands wrote since it was last mapped or read back, and what
     * a kernel may have written. */
    struct ck_spans stale, perhaps_stale;
    struct ck_writer writer, perhaps_writer;
    /* The program maps, transfers or aims kernels at parts of it, so it keeps track of what its
     * kernels touch. */
    bool by_ranges;
    /* What the host stored outside a write mapping. */
    struct ck_spans dirty;
    struct ck_where store, store_since;
};

CK_LOCKED struct ck_host_buffer *ck_host_buffer_create(struct ck_memory *memory,
                                                       struct fy_span addresses);
/* That of its family, or NULL. */
struct ck_host_buffer *ck_host_buffer_of(const struct ck_memory *memory);
/* Takes in a use that the rules have judged. */
void ck_host_buffer_apply(const struct ck_use *use, const struct ck_origin *origin);
/* The first of those bytes that a command is writing, with no wait since; or an empty span. */
CK_LOCKED struct fy_span ck_host_buffer_in_flux(const struct ck_host_buffer *buffer,
                                                struct fy_span offsets);
/* The host may have stored unseen to bytes that it was free to, which are then not stale. */
CK_LOCKED void ck_host_buffer_unwatched(struct ck_host_buffer *buffer);
CK_LOCKED void ck_host_buffer_deleted(struct ck_host_buffer *buffer);
CK_LOCKED void ck_host_buffer_remove(struct ck_host_buffer *buffer);

/* Those that were unmapped, for as long as their addresses are known not to be something else's. */
extern CK_GUARDED struct ck_ranges ck_former_mappings;

struct ck_host_mapping {
    struct ck_state state;
    struct ck_mapping *mapping;
    struct ck_range former;
    struct fy_span room; /* around it, the driver's memory that nothing else uses */
    bool owns_room;      /* the room is the storage of its root, and not borrowed for this map */
    bool is_early;       /* until the stores from before the map's end have been judged */
    bool is_lost;        /* the driver has freed it, perhaps before the call to unmap returned */
    struct ck_reminder opening;
};

#define CK_EACH_FORMER_MAPPING(item, span)                                                         \
    CK_EACH_OWNER (ck_host_mapping, item, former, &ck_former_mappings, (span).begin, (span).end)

CK_LOCKED struct ck_host_mapping *ck_host_mapping_of(const struct ck_mapping *mapping);
/* For a map or an unmap that has been placed. */
CK_LOCKED void ck_follow_mapping(const struct ck_command *command);
/* These addresses no longer belong to the mappings that were unmapped from them. */
void ck_lose_former_mappings(struct fy_span span);
/* The same for memory that is freed, where a live mapping may lie too. */
CK_LOCKED void ck_lose_mappings(struct fy_span span);
/* Live or former. */
bool ck_meets_mapping(struct fy_span span);
CK_LOCKED bool ck_has_mappings(const struct ck_memory *root);

#endif
