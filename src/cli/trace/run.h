/* One run of `clferry trace`. Once the program has ended, its spools are read in one pass, in which
 * each event goes both to the file and into the totals. */
#ifndef CLI_TRACE_RUN_H
#define CLI_TRACE_RUN_H

#include "check/core/support/memory.h"
#include "trace/records.h"

#include <stdbool.h>
#include <stdio.h>
#include <uthash.h>

/* A kernel, a call site or a device. Each has one for all processes, which keeps its totals. */
struct name {
    char *text;   /* harmless */
    char *quoted; /* for JSON */
    uint64_t count, ns;
    UT_hash_handle hh;
};

struct track {
    uint64_t process, thread;
};

/* A call or a command, on the host's clock. */
struct event {
    const struct tr_call *call;
    struct track track;
    uint64_t begin_ns, end_ns;
    struct name *site, *kernel; /* the second may be NULL */
    const char *device;         /* its identity. A call has that of the latest queue, if any. */
    bool pins_afresh;           /* that device's quirk */
    uint64_t turn_ns;           /* of a command: when its queue and its call let it start */
    bool is_unfinished;
};

enum { SIZE_CLASSES = 3, SMALLEST_MEDIUM_BYTES = 64 << 10 };
enum activity { IN_KERNELS, IN_TRANSFERS, ON_DEVICE, IN_BUILDS, IN_WAITS, ACTIVITIES };

struct flow {
    uint64_t count, bytes, ns;
};

struct saving {
    uint64_t bytes, ns;  /* of the transfers that another path would speed up */
    uint64_t pinning_ns; /* saved on creations and maps, which boost takes from the first on */
    uint64_t tray_ns;    /* the most of that on one map: its tray has to be pinned once */
    uint64_t unjudged;   /* large ones on a device with no figures */
};

struct totals {
    uint64_t begin_ns, end_ns;
    uint64_t processes, cut_processes, calls, commands, untimed_commands, peak_bytes;
    struct flow flows[TR_WORKS][SIZE_CLASSES];
    struct name *kernels, *sites;
    struct saving saving;
    uint32_t *busy[ACTIVITIES];
};

/* names.c */
struct name *name_in(struct name **table, const char *text);
char *quote(const char *foreign); /* for ck_free */
const char *function_name(const struct tr_call *call);
void names_free(struct name **table);

/* sites.c: the frames of one process's sites. */
struct sites {
    struct site *at;
    size_t count;
};

void sites_add_frame(struct sites *sites, uint64_t number, uint64_t address, const char *module,
                     const char *function);
struct name *sites_name(struct sites *sites, const struct tr_call *call, struct name **table);
void sites_free(struct sites *sites);

/* spools.c. Prints its own failures. */
bool spools_convert(const char *directory, FILE *out, struct totals *totals);

/* chrome.c */
void chrome_begin(FILE *out);
void chrome_name_process(FILE *out, uint64_t process, const char *name);
void chrome_name_track(FILE *out, struct track track, const char *name);
void chrome_call(FILE *out, const struct event *call);
void chrome_command(FILE *out, const struct event *command);
void chrome_memory(FILE *out, uint64_t process, const struct tr_memory *memory);
void chrome_end(FILE *out);

/* totals.c. The first follows the setting of the times. */
void totals_open(struct totals *totals);
void totals_add_call(struct totals *totals, const struct event *call);
void totals_add_command(struct totals *totals, const struct event *command);
/* The time for which anything of that kind was under way. */
uint64_t totals_busy_ns(const struct totals *totals, enum activity activity);
void totals_free(struct totals *totals);

/* saving.c */
void saving_add(struct saving *saving, const struct event *transfer);

/* screen.c. The path of the trace may be NULL. */
void screen_print(FILE *out, struct totals *totals, const char *path);

#endif
