/* Which line stands for a kernel's accesses through an argument. */
#include "examples.h"

#include <string.h>

#define KERNEL "kernel void k(global int *a, int n)\n"

/* "function:line" for each frame, and then "+" if another line may make the access instead. */
static void check(const char *source, enum ck_access_kind kind, const char *expected)
{
    struct ck_program_facts *program = ck_analyse(source, strlen(source), NULL);
    const struct ck_source_place *place = &ck_facts_of_kernel(program, "k")->params->where[kind];
    char found[256] = "";
    char *end = found;
    for (unsigned i = 0; i < place->count; i++)
        end +=
            sprintf(end, "%s%s:%u", i ? " " : "", place->lines[i].function, place->lines[i].number);
    sprintf(end, "%s", place->is_one_of_many ? "+" : "");
    bool has_text = !place->count || strstr(source, place->lines->text);
    ck_program_facts_free(program);
    assert_string_equal(found, expected);
    assert_true(has_text);
}

static void each_kind_has_its_line(void **state)
{
    (void)state;
    const char *source = KERNEL "{\n int x = 1 +\n a[0];\n a[1] =\n x; }";
    check(source, CK_READING, "k:4");
    check(source, CK_READING_FIRST, "k:4");
    check(source, CK_WRITING, "k:5");
    check(KERNEL "{ *a = 1; }", CK_READING, "");
    check(KERNEL "{ n++;\n vstore4((int4)(0), 0, a); }", CK_WRITING, "k:3");
    check("#define SET(p) (*(p) = 1)\n" KERNEL "{\n SET(a); }", CK_WRITING, "k:4");
}

static void calls_lead_to_it(void **state)
{
    (void)state;
    check("void set(global int *p) { *p = 1; }\n"
          "void pass(global int *p) { set(p); }\n" KERNEL "{ if (n)\n pass(a);\n pass(a); }",
          CK_WRITING, "set:1 pass:2 k:6");
}

static void it_is_one_that_happens_whenever_any_does(void **state)
{
    (void)state;
    check(KERNEL "{ if (n) *a = 1;\n *a = 2;\n if (n > 1) *a = 3; }", CK_WRITING, "k:3");
    check(KERNEL "{ if (n) { *a = 1;\n if (n > 1) *a = 3; } }", CK_WRITING, "k:2");
    check(KERNEL "{ if (0) *a = 1;\n if (n) *a = 3; }", CK_WRITING, "k:3");
    check(KERNEL "{ for (int i = 0; i < n; i++)\n a[i] = 1; }", CK_WRITING, "k:3");
}

static void or_else_says_that_there_are_others(void **state)
{
    (void)state;
    check(KERNEL "{ if (n) *a = 1;\n else *a = 2; }", CK_WRITING, "k:2+");
    check(KERNEL "{ if (a[1]) *a = 1;\n if (a[2]) *a = 2; }", CK_WRITING, "k:2+");
    check(KERNEL "{\n#ifdef cl_khr_fp16\n *a = 1;\n#else\n *a = 2;\n#endif\n}", CK_WRITING, "k:4+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_has_its_line),
                                       cmocka_unit_test(calls_lead_to_it),
                                       cmocka_unit_test(it_is_one_that_happens_whenever_any_does),
                                       cmocka_unit_test(or_else_says_that_there_are_others)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
