/* Tables of kernels named k, each with the facts expected of it as a line of text. */
#ifndef EXAMPLES_H
#define EXAMPLES_H

#include "check/source/facts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

/* The usual kernel. Its buffers are a and b. */
#define K(body)                                                                                    \
    "kernel void k(global float *a, global float *b, int n, float beta) {"                         \
    " size_t i = get_global_id(0); " body " }"

struct example {
    const char *expected; /* "none" if the kernel is not found */
    const char *source;
    const char *options;
};

/* What a launch does through a parameter, or through `facts->indirect`. The launch has 256 by 4
 * work-items, in groups that the driver chooses, and each int is 100. */
struct ck_access usual_access(const struct ck_kernel_facts *facts,
                              const struct ck_param_facts *param);

typedef void spelling(FILE *out, const struct ck_kernel_facts *facts);

/* For each pointer or image, and after + for indirect accesses if there are any, two letters:
 * R and W for surely, r and w for sometimes, ? for unknown and - for never. */
spelling spell_accesses;

void check_examples(const struct example *examples, size_t count, spelling *spell);
#define CHECK(examples, spell)                                                                     \
    check_examples(examples, sizeof(examples) / sizeof *(examples), spell)

#endif
