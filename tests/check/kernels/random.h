/* The seeded choices of the generators of kernels. */
#ifndef TEST_KERNELS_RANDOM_H
#define TEST_KERNELS_RANDOM_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static uint64_t random_state;

static inline int below(int limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((random_state >> 33) % (unsigned)limit);
}

/* Exits unless the only argument is a number. */
static inline void seed_from(int argc, char **argv)
{
    char *end = NULL;
    if (argc == 2)
        random_state = strtoull(argv[1], &end, 10) * 0x9e3779b97f4a7c15U;
    if (!end || end == argv[1] || *end) {
        fprintf(stderr, "usage: %s SEED\n", argv[0]);
        exit(2);
    }
}

#endif
