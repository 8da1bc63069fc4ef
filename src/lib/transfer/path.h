#ifndef FY_PATH_H
#define FY_PATH_H

#include <clferry/link.h>

enum { FY_PATH_COUNT = FERRY_PATH_STAGED + 1 };

enum fy_direction { FY_WRITE, FY_READ, FY_DIRECTIONS };

/* In place of a status: the path is not to be had, and another may do the whole transfer. */
enum { FY_UNAVAILABLE = 1 };

static inline unsigned fy_path_bit(ferry_path path)
{
    return 1U << path;
}

static inline const char *fy_direction_name(enum fy_direction direction)
{
    return direction == FY_WRITE ? "write" : "read";
}

#endif
