/* The buffer that a twin gets as its first extra argument: its log of bad accesses, the room to
 * which it redirects them, and the SVM allocations that it may meet. prelude.c has the other side.
 */
#ifndef CK_TWIN_LOG_H
#define CK_TWIN_LOG_H

#include <stdint.h>

enum { CK_LOG_SLOTS = 16, CK_LOG_RECORDS = 15, CK_LOG_ALIGNMENT = 128 };

/* One work-item's first bad access. */
struct ck_log_record {
    uint32_t item[3];
    uint32_t object;
    int64_t offset; /* in the object; or a pixel, as CK_PIXEL_BITS says */
    uint64_t bytes; /* of an asynchronous copy */
};

/* All work-items that made one fault. Each that ranks before those so far adds a record. */
struct ck_log_slot {
    uint32_t fault; /* 0 if the slot is free; ck_twin_fault explains it */
    uint32_t items, best_rank, records;
    uint32_t unused[4];
    struct ck_log_record record[CK_LOG_RECORDS];
};

struct ck_log {
    struct ck_log_slot slot[CK_LOG_SLOTS];
};

/* After the log come two rooms of the twin's `global_room` bytes, one that stays zero and one for
 * writes. Then this, and as many allocations in order of their addresses. */
struct ck_list_head {
    uint64_t is_partial; /* what begins where a known object ends may be legal to use */
    uint64_t count;
};

struct ck_listed_allocation {
    uint64_t address;
    uint64_t bytes; /* with CK_FORBIDDEN_BIT if the launch may not use it */
};

enum { CK_FORBIDDEN_BIT = 63 };

/* An object is one of these, an index into the twin's objects from CK_FIRST_OBJECT, or one into the
 * listed allocations from CK_FIRST_LISTED. */
enum { CK_ANY_OBJECT, CK_NULL_OBJECT, CK_FIRST_OBJECT, CK_FIRST_LISTED = 1 << 16 };

/* The origin of an unset value is an object, a site from 1 that read it, and two bits: some of it
 * has been masked off; it has only been carried from a buffer. A split is a site from 1 and a
 * work-item's number in its group. A record has either as its offset. */
enum { CK_ORIGIN_OBJECT_SHIFT = 18, CK_ORIGIN_SITE_SHIFT = 2, CK_MASKED = 2, CK_CARRIED = 1 };
enum { CK_SPLIT_ITEM_BITS = 14 };

/* A pixel of an image with two or three dimensions has this many bits for each, x lowest. */
enum { CK_PIXEL_BITS = 21 };

/* The extra argument for each pointer, image and sampler among a kernel's parameters, in their
 * order. An image has its width, and then its other two sizes as a pixel would. A sampler has no
 * `bytes` if it leaves pixels outside the image undefined. */
struct ck_extent {
    uint64_t before; /* from the start of the object to the pointer */
    uint64_t bytes;
};

#endif
