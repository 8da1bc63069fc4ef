/* What the layer shares with `clferry boost`: a file of counters that every process maps. */
#ifndef BO_TALLY_H
#define BO_TALLY_H

#include <clferry/link.h>
#include <stdatomic.h>
#include <stdbool.h>

#define BO_TALLY_VARIABLE "CLFERRY_BOOST_TALLY"

/* A link and its ring cost about as much as staging saves on this many bytes. */
#define BO_BYTES_WORTH_A_LINK ((uint64_t)256 << 20)

enum { BO_TALLY_VERSION = 1 };

/* The path that a large transfer took, or why it was left to the driver. */
enum bo_outcome {
    BO_STAGED,
    BO_MAPPED,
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

struct bo_tally {
    uint64_t version;
    _Atomic uint64_t processes;
    _Atomic uint64_t transfers[BO_OUTCOMES], bytes[BO_OUTCOMES];
    _Atomic int64_t saved_ns, set_up_ns;
};

/* The others need to know what only the program does: which memory backs a buffer. */
static inline bool bo_path_is_offered(ferry_path path)
{
    return path == FERRY_PATH_AUTO || path == FERRY_PATH_PLAIN || path == FERRY_PATH_MAP ||
           path == FERRY_PATH_STAGED;
}

#endif
