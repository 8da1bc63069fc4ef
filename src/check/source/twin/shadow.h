/* The buffer that a deep twin gets after its log. For each granule of the memory that work-items
 * share it has a mark, which says what the launch did to it, and a cell, which has the stamps of
 * its latest accesses. shadow.cl has the other side. */
#ifndef CK_TWIN_SHADOW_H
#define CK_TWIN_SHADOW_H

#include <stdint.h>

enum { CK_RACE_SLOTS = 128, CK_GROUP_BYTES = 8, CK_LARGEST_GRANULE = 16 };

/* From its lowest bits a stamp has a manner, a touch's number from 1, the work-item's number in
 * its group, for global memory the group's number among those that are watched, and the epoch. */
enum ck_manner {
    CK_BY_WRITING = 1,
    CK_BY_ATOMIC = 2,
    CK_BY_NARROW_ATOMIC = 6, /* whose scope is the work-group or less */
    CK_BY_COPY = 4,
    CK_MANNER_BITS = 3
};

struct ck_mark {
    uint8_t contents; /* an enum ck_contents */
    uint8_t is_read;
};

enum ck_contents {
    CK_UNTOUCHED,
    CK_SET_BEFORE,
    CK_WRITTEN,
    CK_SPOILT,       /* written with what was computed from an unset value */
    CK_CARRIED_HERE, /* written with such a value from a buffer, as it was */
};

struct ck_race {
    uint32_t key; /* 0 if the slot is free */
    uint32_t object, offset, fault;
    uint32_t stamp, other_stamp, watched_group;
    uint32_t agrees; /* both wrote the same value */
};

enum ck_shadow_flags {
    CK_IN_WATCHED_GROUPS = 1,
    CK_IN_EVERY_GROUP = 2, /* its marks */
    CK_STARTS_UNSET = 4,   /* where it is untouched */
};

/* Of one of the twin's objects. Those that overlap have the same marks and cells. */
struct ck_shadowed {
    uint32_t flags, granule_bits;
    uint32_t start;             /* of the object, in bytes from the first granule */
    uint32_t marks, mark_count; /* the first is an offset in the buffer */
    uint32_t cells, cell_count; /* likewise; none if it cannot have a race */
    uint32_t group_stride;
    /* The object's own, for the short cuts of reads. It is 0 unless the whole object has marks, and
     * for a buffer unless they only have to show what was read. */
    uint32_t first_mark;
    uint32_t lacked_marks, lacked_cells; /* the twin sets these, if some access did */
};

struct ck_shadow_head {
    /* The first and the last groups are watched, as many as these allow. */
    uint32_t most_items, most_groups;
    uint32_t group_words; /* the offset of CK_GROUP_BYTES for each */

    /* The twin fills in the rest, but for the objects. */
    uint32_t group_size[3], groups[3], watched_groups;
    uint32_t is_blind; /* some access was to an object that is not known */
    uint32_t ran_out_of_epochs, has_released;
    struct ck_race races[CK_RACE_SLOTS];
    struct ck_shadowed objects[]; /* by their numbers in the log */
};

#endif
