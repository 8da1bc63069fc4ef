/* What the values of one launch make of a kernel's conditions. */
#include "examples.h"

#include <string.h>

#define HEAD                                                                                       \
    "typedef struct { char tag; long wide; struct { int count; } inner; } job;"                    \
    "kernel void k(global int *a, int n, uint2 size, job j, ushort small)"                         \
    "{ size_t i = get_global_id(0), y = get_global_id(1); "

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order in which a row reads */
struct launch {
    enum ck_certainty writes;
    const char *body;
    int n; /* every scalar has this value */
    struct ck_ndrange range;
};

#define ROW(offset, global, local)                                                                 \
    {                                                                                              \
        1, {offset}, {global, 1, 1},                                                               \
        {                                                                                          \
            local, 1, 1                                                                            \
        }                                                                                          \
    }
#define USUAL ROW(0, 64, 0)

static const void *argument(const void *context, size_t index, size_t size)
{
    static struct {
        int n;
        unsigned size[2];
        struct {
            char tag;
            _Alignas(8) int64_t wide;
            int count, padding;
        } job;
        uint16_t small;
    } values;
    int n = values.n = values.job.count = *(const int *)context;
    values.size[0] = 1000;
    values.size[1] = (unsigned)n;
    values.job.wide = n;
    values.small = (uint16_t)n;
    const void *const all[] = {NULL, &values.n, values.size, &values.job, &values.small};
    const size_t sizes[] = {0, sizeof values.n, sizeof values.size, sizeof values.job,
                            sizeof values.small};
    assert_int_equal(size, sizes[index]);
    return all[index];
}

static void check_launch(const struct launch *launch)
{
    char source[1024];
    snprintf(source, sizeof source, HEAD "%s }", launch->body);
    struct ck_program_facts *program = ck_analyse(source, strlen(source), NULL);
    const struct ck_kernel_facts *facts = ck_facts_of_kernel(program, "k");
    struct ck_launch_values values = {&launch->range, argument, &launch->n};
    enum ck_certainty writes = ck_access_in_launch(facts->terms, facts->params, &values).writes;
    ck_program_facts_free(program);
    if (writes != launch->writes)
        fail_msg("expected %d, found %d, with n = %d: %s", launch->writes, writes, launch->n,
                 launch->body);
}

static void a_count_of_zero_rules_out(void **state)
{
    (void)state;
    static const char *const bodies[] = {
        "if (i < n) a[i] = 1;",
        "if (i >= n) return; a[i] = 1;",
        "if (n) a[i] = 1;",
        "if (!n) return; a[i] = 1;",
        "for (int s = 0; s < n; s++) a[s] = 1;",
        "for (int s = n; s--;) a[s] = 1;",
        "for (int s = 0; s < 4; s++) for (int t = 0; t < n; t++) a[t] = 1;",
        "for (; i < n; i += get_global_size(0)) a[i] = 1;",
        "int s = 0; while (1) { if (s >= n) break; a[s++] = 1; }",
        "for (int s = i * 8; s < min((int)i * 8 + 8, n); s++) a[s] = 1;",
        "int end = i + 8; if (end > n) end = n; for (; i < end; i++) a[i] = 1;",
        "if (i < (n + 3) / 4) vstore4((int4)(1), i, a);",
        "if (i < size.x && y < size.s1) a[i] = 1;",
        "uint2 at = (uint2)(i, y); if (any(at >= size)) return; a[i] = 1;",
        "if (all((int2)(i, y) < convert_int2(size))) a[i] = 1;",
        "if (i < j.wide) a[i] = 1;",
        "job copy = j; if (i < copy.inner.count) a[i] = 1;",
        "if (i < small) a[i] = 1;",
        "if (get_group_id(0) * get_local_size(0) + get_local_id(0) < n) a[i] = 1;",
        "switch (n) { case 0: break; default: a[i] = 1; }",
        "n > 0 && (a[i] = 1);",
    };
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        check_launch(&(struct launch){CK_NEVER, bodies[i], 0, USUAL});
        check_launch(&(struct launch){CK_SURELY, bodies[i], 5, USUAL});
    }
}

static void ids_sizes_and_types(void **state)
{
    (void)state;
    static const struct launch launches[] = {
        {CK_NEVER, "if (i < n) a[i] = 1;", 64, ROW(64, 64, 0)},
        {CK_SURELY, "if (i < n) a[i] = 1;", 65, ROW(64, 64, 0)},
        {CK_SURELY, "if (i < n) a[i] = 1;", -1, USUAL},
        {CK_NEVER, "if ((int)i < n) a[i] = 1;", -1, USUAL},
        {CK_NEVER, "if (i >= n) a[i] = 1;", 64, USUAL},
        {CK_SURELY, "if (i >= n) a[i] = 1;", 63, USUAL},
        {CK_NEVER, "if (i - 1 < n) a[i] = 1;", 0, USUAL},
        {CK_NEVER, "if (i < (uchar)n) a[i] = 1;", 256, USUAL},
        {CK_NEVER, "if (y > 0) a[i] = 1;", 0, USUAL},
        {CK_SURELY, "if (i > 0 && y > n) a[i] = 1;", 6, {2, {0}, {8, 8, 1}, {0, 0, 1}}},
        {CK_NEVER, "if (get_local_id(0) == n) a[i] = 1;", 8, ROW(0, 64, 8)},
        {CK_SURELY, "if (get_local_id(0) == n) a[i] = 1;", 8, ROW(0, 64, 16)},
        {CK_SOMETIMES, "if (get_local_id(0) == n) a[i] = 1;", 8, USUAL},
        {CK_NEVER, "for (int s = get_local_size(0) / 2; s; s /= 2) a[s] = 1;", 0, ROW(0, 64, 1)},
        {CK_SURELY, "if (get_num_groups(0) > 1) a[i] = 1;", 0, ROW(0, 64, 8)},
        {CK_SOMETIMES, "if (i < 100 / n) a[i] = 1;", 0, USUAL},
        {CK_SOMETIMES, "for (int s = 0; s < 9; s++) if (s > n) a[s] = 1;", 0, USUAL},
        {CK_SOMETIMES, "int *p = &n; *p = 1; if (n) a[i] = 1;", 0, USUAL},
        {CK_SOMETIMES, "size.y++; if (size.y) a[i] = 1;", 0, USUAL},
        {CK_SOMETIMES, "again: if (n) a[i] = 1; if (!n++) goto again;", 0, USUAL},
        {CK_UNKNOWN, "if (n) a[i] = 1; mystery(a);", 0, USUAL},
        {CK_SOMETIMES, "if (i < n) a[i] = 1;", 5, ROW(SIZE_MAX - 9, 8, 0)},
    };
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++)
        check_launch(&launches[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_of_zero_rules_out),
        cmocka_unit_test(ids_sizes_and_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
