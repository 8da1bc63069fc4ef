/* Sizes and time. */
#ifndef FY_NUMBERS_H
#define FY_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define FY_KIB ((size_t)1 << 10)
#define FY_MIB ((size_t)1 << 20)
#define FY_GIB ((size_t)1 << 30)
/* The smallest page of any system. Code that protects or maps memory needs fy_page_bytes. */
#define FY_PAGE_BYTES ((size_t)4096)

#define FY_NS_PER_US ((uint64_t)1000)
#define FY_NS_PER_MS ((uint64_t)1000000)
#define FY_NS_PER_S ((uint64_t)1000000000)

#define FY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t fy_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t fy_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* `high` wins where the bounds cross. */
static inline size_t fy_clamp(size_t value, size_t low, size_t high)
{
    return fy_min(fy_max(value, low), high);
}

static inline size_t fy_round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

/* Whether offset + size <= limit, without overflow. */
static inline bool fy_fits(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static inline size_t fy_page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static inline uint64_t fy_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * FY_NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t fy_now_ns(void)
{
    return fy_clock_ns(CLOCK_MONOTONIC);
}

#endif
