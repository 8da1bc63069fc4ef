/* The program's addresses that OpenCL has a claim on: transfers in flight, the storage of
 * CL_MEM_USE_HOST_PTR objects, and SVM. */
#ifndef CK_HOST_MEMORY_H
#define CK_HOST_MEMORY_H

#include "check/model/memory.h"
#include "check/support/ranges.h"

extern struct ck_ranges ck_transfers, ck_host_buffers, ck_svm_allocations;

/* The host's side of a non-blocking transfer, until the program has seen it end. */
struct ck_transfer {
    struct ck_range range;
    struct fy_region bytes;
    bool stores;   /* the command writes the host's memory */
    bool admitted; /* no user event holds it back */
    bool failed;
    bool ended; /* and kept only because it failed or was polled */
    struct ck_origin origin;
    struct ck_label object;
    const struct ck_object *context;
    uint64_t scope; /* the stack frame that holds it, or 0 */
    struct ck_reminder reminder;
    struct ck_tripwire *tripwires;
    bool watched;
};

/* Takes the place of an equal one that precedes it. */
struct ck_transfer *ck_transfer_add(const struct ck_transfer *transfer,
                                    const struct ck_clock *clock);
/* The one of that command which starts at `begin`, or NULL. */
struct ck_transfer *ck_transfer_of(struct ck_moment moment, uintptr_t begin);
void ck_transfer_remove(struct ck_transfer *transfer);

enum ck_host_buffer_state { CK_BACKING, CK_STORAGE_LOST, CK_BUFFER_DELETED };

struct ck_host_buffer {
    struct ck_range range;
    struct ck_memory *memory; /* the object that was created on it */
    enum ck_host_buffer_state state;
    uint64_t scope;
    struct ck_where first_use, lost;
    /* In the root's offsets: what commands wrote since it was last mapped or read back, and what
     * a kernel may have written. */
    struct ck_spans stale, perhaps_stale;
    struct ck_origin writer, perhaps_writer;
    /* The program maps or transfers parts of it, so it keeps track of what its kernels touch. */
    bool by_ranges;
    /* What the host stored outside a write mapping. */
    struct ck_spans dirty;
    struct ck_where store, store_since;
};

void ck_host_buffer_create(struct ck_memory *memory, uintptr_t begin, size_t size);
/* Takes in a use that the rules have judged. */
void ck_host_buffer_apply(const struct ck_use *use, const struct ck_origin *origin);
/* The first of those bytes that a command is writing, with no wait since; or an empty span. */
struct ck_span ck_host_buffer_in_flux(const struct ck_host_buffer *buffer, struct ck_span offsets);
/* The host may have stored unseen to bytes that it was free to, which are then not stale. */
void ck_host_buffer_unwatched(struct ck_host_buffer *buffer);
void ck_host_buffer_deleted(struct ck_host_buffer *buffer);
void ck_host_buffer_remove(struct ck_host_buffer *buffer);

struct ck_svm {
    struct ck_range range;
    struct ck_memory *memory;
    enum ck_usm usm;
    struct ck_where freed;
    bool withheld; /* freed, but the driver has not been told, so the address is not reused */
    /* What the kernel of that moment was seen to write. */
    struct ck_spans written;
    struct ck_moment written_by;
    struct ck_span first_touched; /* of those bytes, by the host */
    uint64_t reached; /* the number of the last launch that was given it or told of it */
};

/* The last launch that may use every allocation of a kind in its context. */
extern struct ck_usm_reacher {
    struct ck_origin origin;
    const struct ck_object *context;
} ck_usm_reachers[CK_USM_KINDS];

struct ck_svm *ck_svm_create(struct ck_object *context, uintptr_t begin, size_t size,
                             cl_mem_flags flags, struct ck_where created);
/* It stays in the set for a while, to recognise later uses. */
void ck_svm_free(struct ck_svm *svm, struct ck_where freed);
void ck_svm_remove(struct ck_svm *svm);

/* Live or freed. */
static inline struct ck_svm *ck_svm_at(uintptr_t address)
{
    return ck_ranges_first(&ck_svm_allocations, address, address + 1);
}

static inline struct ck_svm *ck_live_svm_at(uintptr_t address)
{
    struct ck_svm *svm = ck_svm_at(address);
    return svm && !svm->freed.stack ? svm : NULL;
}

static inline bool ck_is_fine_grain(const struct ck_memory *memory)
{
    return memory->root->svm && (memory->root->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

static inline struct ck_span ck_span_of(const struct ck_range *range)
{
    return (struct ck_span){range->begin, range->end};
}

/* Replaces what is known of the SVM addresses within `span` of a root. `contents` is the host's
 * copy of those bytes, or 0 if there is none. */
void ck_links_scan(struct ck_memory *root, struct ck_span span, uintptr_t contents);
void ck_links_copy(struct ck_memory *to, struct ck_span span, const struct ck_memory *from,
                   size_t from_offset);
void ck_links_doubt(struct ck_memory *root);

#endif
