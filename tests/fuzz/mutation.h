/* Seeded damage to well-formed input. CLFERRY_TEST_SEED varies it, and CLFERRY_FUZZ_TIMES
 * multiplies the number of cases. */
#ifndef TEST_MUTATION_H
#define TEST_MUTATION_H

#include "support.h"

enum { MOST_INPUT_BYTES = 8192 };

struct input {
    char bytes[MOST_INPUT_BYTES + 1]; /* terminated, though it may hold other zeros */
    size_t size;
};

size_t case_count(size_t usual);

/* `original` after a few edits, some of which insert one of the `words`, a list that ends in NULL.
 */
void mutate(struct random *random, const void *original, size_t size, const char *const *words,
            struct input *out);

void save(const char *path, const struct input *input);

#endif
