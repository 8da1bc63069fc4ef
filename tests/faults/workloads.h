/* Seeded uses of each part of the library that check every byte. The walks run them with one fault
 * in the way, and the soak runs them on many threads at once. */
#ifndef TEST_WORKLOADS_H
#define TEST_WORKLOADS_H

#include "support.h"

#include <stdatomic.h>

enum { MOST_STATIONS = 3 };

/* A link, which threads may share, and kernels, which they may not. */
struct site {
    struct connection connection;
    const struct device *device;
    cl_kernel increment, sum_list, change;
};

/* A workload starts at sites[0], and uses sites[1] where it needs two contexts. */
struct rig {
    struct site sites[MOST_STATIONS];
    struct random random;
    size_t size;
    const atomic_long *countdown; /* to a fault; NULL if nothing may fail */
    atomic_bool *lasting;         /* cleared at each error, if the fault lasts until then */
    int variant;                  /* a ferry_path, ferry_arena_kind or ferry_backend, or flags */
    unsigned failures;
};

struct site open_site(const struct device *device, struct connection connection);
void close_site(struct site *site);

/* A call may fail only with a message, and only once the fault has struck. Returns whether it did
 * fail. */
bool excused(struct rig *rig, cl_int status, const char *file, int line);
#define FAILED(rig, call) excused(rig, (forget_error(), (call)), __FILE__, __LINE__)
void forget_error(void);

/* The fault strikes once, so a call that failed has to work when it is made again. */
#define STEP(rig, call)                                                                            \
    do {                                                                                           \
        if (FAILED(rig, call))                                                                     \
            OK(call);                                                                              \
    } while (0)

void run_transfers(struct rig *rig);
void run_tuning(struct rig *rig);
void run_pools(struct rig *rig);
void run_buffers(struct rig *rig);
void run_tiles(struct rig *rig);
void run_stream(struct rig *rig);
void run_piped_stream(struct rig *rig);
void run_arena(struct rig *rig);
void run_channel(struct rig *rig);

#endif
