/* Ways to read a file that no preloaded library sees. Each reads from the file's start, and gives
 * the bytes read or minus an error number. */
#ifndef RAW_IO_H
#define RAW_IO_H

#include <stddef.h>

struct raw_reader {
    const char *name;
    long (*read)(int file, void *target, size_t size);
};

enum { RAW_READERS = 4 };
extern const struct raw_reader raw_readers[RAW_READERS]; /* the last one starts a thread */

/* What a reader gives where the system forbids its way, as containers forbid io_uring. */
enum { RAW_FORBIDDEN = -100000 };

#endif
