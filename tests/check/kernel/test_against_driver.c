/* Random control flow over scalar arguments, ids and sizes runs on a real driver. What is called
 * sure must have happened, and what is ruled out must not have. */
#include "common.h"

#include "check/source/facts.h"

enum { POINTERS = 24, LAUNCHES = 40, ELEMENTS = 32, SCALARS = 3 };

static uint64_t random_state;

static unsigned below(unsigned limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(random_state >> 33) % limit;
}

#define ONE_OF(array) (array)[below(sizeof(array) / sizeof *(array))]

/* E is a number, C a condition and S a statement. Signed numbers stay too small to overflow. */
/* clang-format off */
static const char *const leaves[] = {
    "n", "u", "l", "v", "w", "0", "1", "3", "7u", "get_global_id(0)", "(int)get_global_id(0)",
    "get_global_id(1)", "get_local_id(0)", "get_group_id(0)", "get_global_size(0)",
    "get_local_size(0)", "get_num_groups(0)", "get_global_offset(0)",
};
static const char *const numbers[] = {
    "(E + E)", "(E - E)", "(E * 3)", "(E / 2)", "(E % 3)", "(E & 5)", "(E >> 1)", "(E ^ 2)", "(-E)",
    "(~E)", "(uint)E", "(ulong)E", "(char)E", "(uchar)E", "(C ? E : E)", "min((short)E, (short)E)",
    "max((ulong)E, (ulong)E)", "min((ulong)E, (ulong)E)", "(short2)(E, E).y",
};
static const char *const conditions[] = {
    "(E < E)", "(E <= E)", "(E > E)", "(E >= E)", "(E == E)", "(E != E)", "(!E)",
    "(C && C)", "(C || C)", "(C & C)", "any((uint2)(E, E) < (uint2)(E))", "(x > 0)",
};
static const char *const statements[] = {
    "if (C) { S }", "if (C) { S } else { S }", "S S", "S S", "v = (char)E; S", "w = E; S",
    "if (C) return; S", "if (C) v = (char)E; S", "for (int j = 0; j < 3 && C; j++, v++) { S }",
    "for (int j = 0; j < 3; j++) { if (C) break; S if (C) continue; w++; }",
    "do { S } while (0);", "switch ((int)E) { case 0: S case 1: S break; default: S }",
};
/* clang-format on */

/* NOLINTNEXTLINE(misc-no-recursion): the grammar is recursive, and `depth` ends it */
static void generate(FILE *out, char kind, unsigned depth)
{
    const char *pattern;
    if (kind == 'E')
        pattern = depth && below(2) ? ONE_OF(numbers) : ONE_OF(leaves);
    else if (kind == 'C')
        pattern = conditions[below(depth ? sizeof conditions / sizeof *conditions : 7)];
    else if (depth)
        pattern = ONE_OF(statements);
    else
        pattern = below(2) ? "p[get_global_id(0)] = 1;" : "v--;";
    for (; *pattern; pattern++) {
        if (strchr("ECS", *pattern))
            generate(out, *pattern, kind == 'S' && *pattern != 'S' ? 2 : depth - (depth > 0));
        else
            fputc(*pattern, out);
    }
}

static char *random_source(void)
{
    char *source = NULL;
    size_t length = 0;
    FILE *out = NOT_NULL(open_memstream(&source, &length));
    for (int i = 0; i < POINTERS; i++) {
        fprintf(out,
                "void f%d(global int *p, int n, uint u, long l, float x) { int v = n; uint w = 2; ",
                i);
        generate(out, 'S', 1 + below(3));
        fputs(" }\n", out);
    }
    fputs("kernel void k(int n, uint u, long l", out);
    for (int i = 0; i < POINTERS; i++)
        fprintf(out, ", global int *p%d", i);
    fputs(") {", out);
    for (int i = 0; i < POINTERS; i++)
        fprintf(out, " f%d(p%d, n, u, l, n);", i, i);
    fputs(" }", out);
    fclose(out);
    return source;
}

struct scalars {
    cl_int n;
    cl_uint u;
    cl_long l;
};

static const void *scalar(const void *context, size_t index, size_t size)
{
    const struct scalars *given = context;
    (void)size;
    return (const void *[]){&given->n, &given->u, &given->l}[index];
}

static bool agrees(struct ck_access access, cl_mem buffer)
{
    int stored[ELEMENTS];
    OK(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, sizeof stored, stored, 0, NULL, NULL));
    bool any = false;
    bool all_counted = true;
    for (size_t i = 0; i < ELEMENTS; i++) {
        any |= stored[i];
        all_counted &= stored[i] || i < access.first_id || i >= access.end_id;
    }
    return access.writes == CK_SURELY ? any && all_counted : access.writes != CK_NEVER || !any;
}

static unsigned long outcomes[CK_SURELY + 1];

static void compare_launch(cl_kernel kernel, const struct ck_kernel_facts *facts,
                           const cl_mem *buffers)
{
    struct scalars given = {(cl_int)below(12) - 3, below(12) - 1, (cl_long)below(12) - 3};
    /* One size of group, since the driver compiles again for each. */
    struct ck_ndrange range = {
        2, {1 + below(3)}, {(size_t)4 * (1 + below(4)), 1 + below(3), 1}, {4, 1, 1}};
    ARG(kernel, 0, given.n);
    ARG(kernel, 1, given.u);
    ARG(kernel, 2, given.l);
    for (int i = 0; i < POINTERS; i++)
        OK(clEnqueueFillBuffer(q, buffers[i], &(int){0}, sizeof(int), 0, ELEMENTS * sizeof(int), 0,
                               NULL, NULL));
    OK(clEnqueueNDRangeKernel(q, kernel, 2, range.offset, range.global, range.local, 0, NULL,
                              NULL));
    if (!below(4))
        range.local[0] = 0; /* as if the driver had chosen */
    for (int i = 0; i < POINTERS; i++) {
        struct ck_access access =
            ck_access_in_launch(facts->terms, &facts->params[SCALARS + i],
                                &(struct ck_launch_values){&range, scalar, &given});
        outcomes[access.writes] += facts->params[SCALARS + i].writes == CK_SOMETIMES;
        if (agrees(access, buffers[i]))
            continue;
        fprintf(stderr, "f%d: certainty %d for n %d, u %u, l %ld and %zu by %zu items from %zu\n",
                i, access.writes, given.n, given.u, (long)given.l, range.global[0], range.global[1],
                range.offset[0]);
        EXPECT(false);
    }
}

static void compare_program(const cl_mem *buffers)
{
    char *source = random_source();
    struct ck_program_facts *program = ck_analyse(source, strlen(source), NULL);
    const struct ck_kernel_facts *facts = ck_facts_of_kernel(program, "k");
    cl_kernel kernel = NOT_NULL(try_build(ctx, source, "-w"));
    for (int i = 0; i < POINTERS; i++)
        OK(clSetKernelArg(kernel, SCALARS + i, sizeof(cl_mem), &buffers[i]));
    EXPECT(facts);
    for (int i = 0; facts && i < LAUNCHES; i++)
        compare_launch(kernel, facts, buffers);
    if (verdict() != 0)
        fprintf(stderr, "%s\n", source);
    OK(clReleaseKernel(kernel));
    ck_program_facts_free(program);
    free(source);
}

int main(int argc, char **argv)
{
    unsigned long programs = argc > 1 ? strtoul(argv[1], NULL, 10) : 4;
    open_device();
    cl_mem buffers[POINTERS];
    for (int i = 0; i < POINTERS; i++)
        buffers[i] = BUFFER(CL_MEM_READ_WRITE, ELEMENTS * sizeof(int), NULL);
    for (unsigned long seed = 1; seed <= programs && verdict() == 0; seed++) {
        random_state = seed;
        compare_program(buffers);
    }
    printf("of the conditional stores, %lu were ruled out, %lu sure and %lu undecided\n",
           outcomes[CK_NEVER], outcomes[CK_SURELY], outcomes[CK_SOMETIMES]);
    EXPECT(outcomes[CK_NEVER] > 0 && outcomes[CK_SURELY] > 0);
    return verdict();
}
