/* Broken and oversized sources end in an answer, and the answer does not contradict itself. */
#include "check/source/twin/twin.h"
#include "examples.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *const seeds[] = {
    "#define CAT(x, y) x ## y\n#define SAY(f, ...) printf(#f, ## __VA_ARGS__)\n"
    "#if defined(cl_khr_fp64) && N > 1 ? 1 : 0\ntypedef double real;\n#elif __OPENCL_VERSION__\n"
    "typedef float real;\n#else\n#error\n#endif\n#define FILE <none.h>\n" K(
        "real x = CAT(vload, 4)(i, a).x; SAY(%f, x); b[i] = 'a' + 1e-3f; /* c */ // d\n") "\n#"
                                                                                          "include "
                                                                                          "FILE\n",

    "typedef struct __attribute__((packed)) s { global int *p, *q[2]; union { long l; "
    "struct s *next; }; size_t n : 3; } s; enum e { A = 1 << 2, B }; constant int c = B;"
    "s make(global int *p) { return (s){.p = p, {p, 0}}; }"
    "kernel void k(global s *a, s v, global int (*m)[A], read_only image2d_t t) {"
    " s w = make(m[1]), *u = &w; typeof(w) z = *a; *u->p += *v.q[c] + sizeof(s);"
    " int4 x = (int4)(1, read_imagei(t, (int2)0).xyz); x[1] = a->next->n; }",

    "__attribute__((overloadable)) int f(global float *p, int n) { return n ? f(p + 1, n - 1) : "
    "*p; }"
    "__attribute__((overloadable)) int f(local int *p, int n) { l: if (atomic_dec(p)) goto l; }" K(
        "for (int j = 0; j < n; j++) { switch (j) { case 1: continue; default: a = b; break; }"
        " do { if (i >= n || f(a, 3)) return; } while (*(volatile global int *)b); }"
        " asm(\"x\" : \"=r\"(n)); atomic_store_explicit(b, 1, memory_order_release, n);"),
};

static uint64_t random_state = 1;

static size_t random_below(size_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(random_state >> 33) % limit;
}

static void check_param(const struct ck_kernel_facts *facts, const struct ck_param_facts *param)
{
    struct ck_access access = usual_access(facts, param);
    assert_non_null(param->name);
    assert_true(strlen(param->type) > 0);
    assert_true(!access.reads_first || access.reads == CK_SURELY);
    assert_true(param->writes == CK_SOMETIMES || access.writes == param->writes);
    assert_true(!param->by_global_id || param->type_bytes);
    assert_true(param->kind != CK_PARAM_VALUE || (!param->reads && !param->writes));
}

static size_t twins_written;
static bool is_on_small_stack; /* which is not for the rewriter */

static void rewrite(struct ck_program_facts *program)
{
    char macros[] = "#undef cl_khr_fp64\n#define __OPENCL_VERSION__ 300\n";
    struct ck_twin_text *twin =
        ck_twin_write(&(struct ck_twin_source){ck_inputs_of(program), macros}, 1,
                      (struct ck_twin_request){"k", .may_be_deep = true});
    assert_int_equal(twin->unit_count, twin->outcome == CK_TWIN_WRITTEN);
    twins_written += twin->unit_count;
    for (size_t site = 0; twin->unit_count && site < twin->site_count; site++) {
        struct ck_fault fault = {0};
        ck_twin_fault(twin, (uint32_t)(site + 1) * CK_FAULT_KINDS, &fault);
        assert_ptr_equal(fault.site, &twin->sites[site]);
        assert_non_null(fault.site->line.source);
    }
    ck_twin_free(twin);
}

/* Returns how the first argument is written, or -1 if the kernel is not found. */
static int analyse(const char *source, size_t length, const char *options)
{
    char *exact = memcpy(malloc(length + !length), source, length); /* not terminated */
    struct ck_program_facts *program = ck_analyse(exact, length, options);
    free(exact);
    const struct ck_kernel_facts *facts = ck_facts_of_kernel(program, "k");
    for (size_t i = 0; facts && i < facts->param_count; i++)
        check_param(facts, &facts->params[i]);
    int writes = facts && facts->param_count ? (int)facts->params->writes : -1;
    if (!is_on_small_stack)
        rewrite(program);
    ck_program_facts_free(program);
    return writes;
}

static void truncated(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(seeds); i++) {
        assert_int_not_equal(analyse(seeds[i], strlen(seeds[i]), "-DN=2"), -1);
        for (size_t length = 0; length < strlen(seeds[i]); length++)
            analyse(seeds[i], length, "-DN=2");
    }
}

/* Replaces a few bytes by a piece of some seed, or by any byte. */
static size_t mutate(char *text, size_t length)
{
    const char *donor = seeds[random_below(COUNT(seeds))];
    donor += random_below(strlen(donor));
    size_t at = random_below(length + 1);
    size_t removed = random_below(2) ? strnlen(text + at, random_below(6)) : 0;
    size_t added = strnlen(donor, random_below(2) ? 1 : random_below(16));
    memmove(text + at + added, text + at + removed, length + 1 - at - removed);
    memcpy(text + at, donor, added);
    if (added && !random_below(8))
        text[at] = (char)random_below(256);
    return length + added - removed;
}

static void mutated(void **state)
{
    (void)state;
    const char *wanted = getenv("CLFERRY_FUZZ_ROUNDS");
    size_t rounds = wanted ? strtoul(wanted, NULL, 10) : 4000;
    size_t found = 0;
    for (size_t round = 0; round < rounds; round++) {
        char source[2048];
        char options[256] = "-D N=\"1 + 1\" -U 'M' -D";
        size_t length = (size_t)(stpcpy(source, seeds[round % COUNT(seeds)]) - source);
        for (size_t changes = 1 + random_below(3); changes; changes--)
            length = mutate(source, length);
        if (!random_below(8))
            mutate(options, strlen(options));
        found += analyse(source, length, options) >= 0;
    }
    assert_true(found > rounds / 4);
    assert_true(twins_written > rounds / 16);
}

/* A source in which two parts, formats of the repetition's number and the next, are repeated. */
struct monster {
    const char *start, *opening, *middle, *closing, *end;
    int count;
};

#define BEGIN "kernel void k(global int *a, int n) { "

/* Each surely or sometimes writes its first argument. */
static const struct monster monsters[] = {
    {BEGIN "*a = ", "(", "1", ")", "; }", 20000},
    {BEGIN "*a = ", "-n + ", "1", "", "; }", 20000},
    {BEGIN "*a = ", "n ? 1 : ", "1", "", "; }", 20000},
    {BEGIN "*a = ", "a[", "1", "]", "; }", 20000},
    {BEGIN, "n = n * n + get_global_id(0);", "if (n) *a = 1;", "", "}", 20000},
    {BEGIN, "if (n == #) return;", "*a = 1;", "", "}", 20000},
    {BEGIN "switch (n) {", "case #: n++;", "default: *a = 1; }", "", "}", 20000},
    {BEGIN, "{", "*a = 1;", "}", "}", 20000},
    {BEGIN, "if (n) n++; else ", "*a = 1;", "", "}", 20000},
    {BEGIN, "for (int j = 0; j < n; j++) ", "*a = 1;", "", "}", 40},
    {BEGIN "int ", "(*", "p", ")[1]", "; *a = 1; }", 2000},
    {BEGIN "int x = ", "{", "*a = 1", "}", "; }", 20000},
    {"", "struct { ", "int x;", "} y;", BEGIN "*a = 1; }", 2000},
    {"#define F(x) x\n" BEGIN, "F(", "*a = 1", ")", "; }", 2000},
    {"", "#if 1\n", BEGIN "*a = 1; }\n", "#endif\n", "", 20000},
    {"#if ", "!(", "1", ")", "\n#endif\n" BEGIN "*a = 1; }", 20000},
    {"", "#define M# M@ M@\n", "#define M40 ;\n" BEGIN "M0 *a = 1; }", "", "", 40},
    {"", "void f#(global int *p) { f@(p); }", "void f5000(global int *p) { *p = 1; }", "",
     BEGIN "f0(a); }", 5000},
    {"struct s0 { global int *p; };", "struct s@ { struct s# x, y; };", "", "",
     "kernel void k(global int *a, struct s60 v) { *a = 1; }", 60},
};

static void repeat(FILE *out, const char *part, int count)
{
    for (int i = 0; i < count; i++) {
        for (const char *at = part; *at; at++) {
            if (*at == '@' || (*at == '#' && at > part))
                fprintf(out, "%d", i + (*at == '@'));
            else
                fputc(*at, out);
        }
    }
}

static void *analyse_monsters(void *results)
{
    for (size_t i = 0; i < COUNT(monsters); i++) {
        char *source = NULL;
        size_t length = 0;
        FILE *out = open_memstream(&source, &length);
        fputs(monsters[i].start, out);
        repeat(out, monsters[i].opening, monsters[i].count);
        fputs(monsters[i].middle, out);
        repeat(out, monsters[i].closing, monsters[i].count);
        fputs(monsters[i].end, out);
        fclose(out);
        ((int *)results)[i] = analyse(source, length, NULL);
        free(source);
    }
    return NULL;
}

static void oversized_on_a_small_stack(void **state)
{
    (void)state;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifndef CLFERRY_SANITIZED
    pthread_attr_setstacksize(&attributes, 192 << 10);
#endif
    int results[COUNT(monsters)];
    pthread_t thread;
    is_on_small_stack = true;
    assert_int_equal(pthread_create(&thread, &attributes, analyse_monsters, results), 0);
    pthread_join(thread, NULL);
    is_on_small_stack = false;
    pthread_attr_setstacksize(&attributes, CK_TWIN_STACK_BYTES);
    assert_int_equal(pthread_create(&thread, &attributes, analyse_monsters, results), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < COUNT(monsters); i++)
        assert_int_not_equal(results[i], CK_NEVER);
}

static void more_pointers_than_roots(void **state)
{
    (void)state;
    char source[4096];
    char *end = stpcpy(source, "kernel void k(");
    for (int i = 0; i < 100; i++)
        end += sprintf(end, "global int *p%d, ", i);
    end = stpcpy(end, "int n) { *p0 = *p99; }");
    struct ck_program_facts *program = ck_analyse(source, (size_t)(end - source), NULL);
    const struct ck_param_facts *params = ck_facts_of_kernel(program, "k")->params;
    assert_int_equal(params[0].writes, CK_SURELY);
    assert_int_equal(params[1].reads, CK_NEVER);
    assert_int_equal(params[99].reads, CK_UNKNOWN);
    ck_program_facts_free(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(truncated),
        cmocka_unit_test(mutated),
        cmocka_unit_test(oversized_on_a_small_stack),
        cmocka_unit_test(more_pointers_than_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
