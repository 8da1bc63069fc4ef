/* Pools round sizes up to classes, four to each power of two, wasting at most a fifth. */
#ifndef FY_SIZE_CLASS_H
#define FY_SIZE_CLASS_H

#include "base/numbers.h"

enum { FY_SIZE_CLASSES = 4 * 64 };

#define FY_LARGEST_CLASS_BYTES ((size_t)1 << 60)

struct fy_size_class {
    size_t index;
    size_t bytes;
};

/* `size` is at most FY_LARGEST_CLASS_BYTES. */
static inline struct fy_size_class fy_size_class_of(size_t size)
{
    size_t last = fy_max(size, FY_PAGE_BYTES) - 1;
    size_t shift = 61 - (size_t)__builtin_clzll(last);
    size_t quarters = last >> shift; /* 4 to 7 */
    return (struct fy_size_class){4 * shift + quarters - 4, (quarters + 1) << shift};
}

#endif
