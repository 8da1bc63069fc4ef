/* What the layer shares with `clferry boost`: a file of counters that every process maps. */
#ifndef BO_TALLY_H
#define BO_TALLY_H

#include <clferry/link.h>
#include <stdatomic.h>
#include <stdbool.h>

#define BO_TALLY_VARIABLE "CLFERRY_BOOST_TALLY"

/* A link and its ring cost about as much as staging saves on this many bytes. */
#define BO_BYTES_WORTH_A_LINK ((uint64_t)256 << 20)

/* From here a transfer may go through a ring. From FY_SMALLEST_BOUNCE_BYTES it is medium. */
#define BO_LARGE_BYTES ((size_t)4 << 20)

enum { BO_TALLY_VERSION = 2 };

enum bo_way {
    BO_WRITE,
    BO_READ,
    BO_WRITE_IMAGE,
    BO_READ_IMAGE,
    BO_CREATE,
    BO_WRAP,
    BO_MAP,
    BO_SVM_COPY,
    BO_SVM_MAP,
    BO_WAYS
};

enum bo_size { BO_SMALL_SIZE, BO_MEDIUM_SIZE, BO_LARGE_SIZE, BO_SIZES };

/* How the bytes went, or why they were left to the driver. */
enum bo_outcome {
    BO_STAGED,
    BO_MAPPED,
    BO_BOUNCED,
    BO_WRITTEN,
    BO_KEPT,
    BO_SMALL,
    BO_TOO_FEW,
    BO_NO_GAIN,
    BO_PINNED,
    BO_OVERLAPS,
    BO_BUSY,
    BO_HAZARD,
    BO_UNSUPPORTED,
    BO_FAILED,
    BO_OUTCOMES
};

struct bo_traffic {
    _Atomic uint64_t calls, bytes;
};

struct bo_tally {
    uint64_t version;
    _Atomic uint64_t processes;
    struct bo_traffic traffic[BO_WAYS][BO_SIZES][BO_OUTCOMES];
    _Atomic uint64_t pins, refused_pins; /* of --keep-pinned */
    _Atomic int64_t saved_ns, set_up_ns;
};

/* The others need to know what only the program does: which memory backs a buffer. */
static inline bool bo_path_is_offered(ferry_path path)
{
    return path == FERRY_PATH_AUTO || path == FERRY_PATH_PLAIN || path == FERRY_PATH_MAP ||
           path == FERRY_PATH_STAGED;
}

#endif
