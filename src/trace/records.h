/* What the layer leaves for `clferry trace`: a *spool* for each process, which is a file of chunks
 * of records. A chunk is a shared mapping, so it is whole however the process ends. */
#ifndef TR_RECORDS_H
#define TR_RECORDS_H

#include <stdint.h>

#define TR_DIRECTORY_VARIABLE "CLFERRY_TRACE_RUN"
#define TR_SPOOL_PREFIX "spool1-"

enum { TR_CHUNK_BYTES = 256 << 10, TR_LONGEST_TEXT = 4096 };

enum tr_function {
#define STATUS(type, name, parameters, arguments) TR_##name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
#undef STATUS
#undef MAKES
#undef OTHER
#undef VOID
    TR_FUNCTIONS
};

enum tr_kind {
    TR_END_OF_CHUNK,
    TR_CUT, /* no more could be recorded */

    /* Each of these is a struct tr_text, and comes before any use of its number. */
    TR_PROCESS, /* its id, and its name */
    TR_THREAD,  /* its name */
    TR_KERNEL,  /* its name */
    TR_QUEUE,   /* the device's name, and its identity; `value` has the flags below */
    TR_FRAME,   /* the site's next: its module, and a script's function; `value` is the address */

    TR_ENTERED, /* a struct tr_call that may take long, and has yet to return */
    TR_CALL,
    TR_COMMAND,
    TR_MEMORY,
};

enum { TR_IS_IN_ORDER = 1, TR_PINS_AFRESH = 2 /* the quirk */ };

/* What a command does, or a call without one. */
enum tr_work {
    TR_NO_WORK,
    TR_LAUNCH,
    TR_UPLOAD,
    TR_DOWNLOAD,
    TR_CREATION, /* from the host's data */
    TR_MAP,
    TR_UNMAP,
    TR_SVM_COPY,
    TR_DEVICE_COPY,
    TR_FILL,
    TR_MIGRATION,
    TR_BUILD,
    TR_WORKS
};

struct tr_record {
    uint16_t kind, bytes; /* with what follows, and a multiple of 8 */
    uint32_t thread;
};

struct tr_text {
    struct tr_record record;
    uint64_t number, value;
    char texts[]; /* two, each terminated */
};

/* The host's times are those of fy_now_ns. */
struct tr_call {
    struct tr_record record;
    uint64_t begin_ns, end_ns;
    uint64_t amount; /* bytes, or work-items */
    uint32_t site;
    uint32_t repeats; /* further such calls that followed at once, and lie before `end_ns` */
    int32_t status;
    uint16_t function;
    uint8_t work, waits;
};

struct tr_command {
    struct tr_call call;
    uint64_t queued, start, end; /* by the device's clock; all 0 if the driver did not tell */
    uint32_t queue, kernel;
};

struct tr_memory {
    struct tr_record record;
    uint64_t time_ns, bytes; /* of all objects that the program has */
};

#endif
