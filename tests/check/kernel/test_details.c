/* Types, earlier contents, indexing by id, atomics and waiting. */
#include "examples.h"

static void spell_types(FILE *out, const struct ck_kernel_facts *facts)
{
    const struct ck_param_facts *param = facts->params;
    fprintf(out, "%s %zu/%zu", param->type, param->type_bytes, param->type_alignment);
    if (param->unportable_member)
        fprintf(out, " (%s)", param->unportable_member);
}

#define OF(type) "kernel void k(" type " x) {}"
#define PACKED "__attribute__((packed))"
#define ALIGNED(bytes) "__attribute__((aligned(" #bytes ")))"

static void layouts(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"char 1/1", OF("signed char")},
        {"uint 4/4", OF("const unsigned")},
        {"ushort 2/2", OF("short unsigned int")},
        {"ulong 8/8", OF("unsigned long int")},
        {"long 8/8", OF("int long")},
        {"? 0/0", OF("long long")},
        {"half 2/2", OF("global half *")},
        {"void 0/0", OF("global void *")},
        {"float3 16/16", OF("float3")},
        {"double16 128/128", OF("constant double16 *restrict")},
        {"atomic_long 8/8", OF("global atomic_long *")},
        {"int * 8/8", OF("global int *global *")},
        {"uchar2 2/2", "typedef uchar2 a; typedef global a *b;" OF("b")},
        {"int[2][3] 24/4", "typedef int m[2][1 + 2];" OF("global m *")},
        {"enum e 4/4", "enum e { A = -1, B };" OF("enum e")},
        {"enum e 0/0", "enum e { A = 1L << 40 };" OF("enum e")},
        {"struct s 48/16", "struct s { char c; float3 v; short t; };" OF("struct s")},
        {"job 16/8", "typedef struct { int n; global int *p; } job;" OF("job")},
        {"struct s 4/4", "typedef struct s t; struct s { int n; };" OF("global t *")},
        {"struct s 0/0", "struct s;" OF("global struct s *")},
        {"union u 12/4", "union u { char c[9]; int n; };" OF("union u")},
        {"struct s 24/8",
         "struct s { char c; union { long l; char d; }; char e; };" OF("struct s")},
        {"struct s 40/4", "enum { N = 5 }; struct s { int a[N * sizeof(short)]; };" OF("struct s")},
        {"struct s 5/1", "struct " PACKED " s { char c; int n; };" OF("struct s")},
        {"t 9/1", "typedef struct { char c; long n; } " PACKED " t;" OF("t")},
        {"struct s 8/2", "struct s { char c; int n " PACKED "; short t; };" OF("struct s")},
        {"struct s 32/32", "struct s { int n; } " ALIGNED(32) ";" OF("struct s")},
        {"struct s 32/16", "struct s { char c; int n " ALIGNED(16) "; };" OF("struct s")},
        {"struct s 8/4", "struct s { char c; int n; } " PACKED ALIGNED(4) ";" OF("struct s")},
        {"t 4/16", "typedef struct { int n; } t " ALIGNED(16) ";" OF("t")},
        {"float4 16/4", "typedef float4 loose " ALIGNED(4) ";" OF("global loose *")},
        {"struct s 0/0", "struct s { int n; } __attribute__((aligned));" OF("struct s")},
        {"struct s 0/0", "struct s { int n; int rest[]; };" OF("global struct s *")},
        {"struct s 0/0", "struct s { drivers_type d; };" OF("struct s")},
        {"struct s 0/0", "#pragma pack(1)\nstruct s { char c; int n; };" OF("struct s")},
        {"struct s 0/0", "_Pragma(\"pack(1)\") struct s { char c; int n; };" OF("struct s")},
        {"? 0/0", "typedef float v __attribute__((ext_vector_type(4)));" OF("v")},
        {"struct s 16/8 (size_t count)", "struct s { int n; size_t count; };" OF("struct s")},
        {"struct o 2/1 (bool[2] on)",
         "struct i { bool on[2]; }; struct o { struct i i; };" OF("struct o")},
        {"float 4/4", "kernel void k(global float *x) { vload4(0, x); }"},
        {"float4 16/4", "kernel void k(global float4 *x) { vload4(0, (global float *)x); }"},
        {"float4 16/16", "kernel void k(global float4 *x) { x[0].y = 1; }"},
    };
    CHECK(examples, spell_types);
}

static void spell_kinds(FILE *out, const struct ck_kernel_facts *facts)
{
    static const char *const kinds[] = {"unknown", "value",   "pointer", "local",
                                        "image",   "sampler", "other"};
    static const char *const accesses[] = {"", "/r", "/w", "/rw"};
    fputs(facts->name, out);
    for (const struct ck_param_facts *p = facts->params; p < facts->params + facts->param_count;
         p++)
        fprintf(out, " %s:%s%s", p->name, kinds[p->kind], accesses[p->image_access]);
}

static void kinds(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"k a:pointer b:pointer c:local d:value",
         "kernel void k(global int *a, __constant int *b, int __local *c, float4 d) {}"},
        {"k a:image/r b:image/w c:image/rw d:sampler",
         "kernel void k(image2d_t a, __write_only image3d_t b, read_write image1d_array_t c,"
         "sampler_t d) {}"},
        {"k a:other b:other c:unknown", "kernel void k(read_only pipe int a, queue_t b, odd c) {}"},
        {"k pipe:value generic:pointer", "kernel void k(int pipe, global int *generic) {}"},
    };
    CHECK(examples, spell_kinds);
}

static void spell_first_reads(FILE *out, const struct ck_kernel_facts *facts)
{
    for (size_t i = 0; i < facts->param_count; i++)
        fputs(usual_access(facts, &facts->params[i]).reads_first ? facts->params[i].name : "", out);
}

static void earlier_contents(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"a", K("b[i] = sqrt(a[i]);")},
        {"ab", K("if (i < n) b[i] += a[i];")},
        {"b", K("b[i] = 2 * b[i];")},
        {"a", K("atomic_inc((global int *)a); atomic_xchg(b, 1);")},
        {"a", K("b[i] = 0; for (int j = 0; j < n; j++) b[i] += a[j];")},
        {"ab", K("for (int j = 0; j < n; j++) b[i] += a[j];")},
        {"", K("if (i == 0) *b = 0; barrier(CLK_GLOBAL_MEM_FENCE); *b += 1;")},
        {"", K("if (beta != 0) b[i] *= beta;")},
        {"", K("for (int j = 0; j < n; j++) { if (i < j) beta += b[i]; b[j] = beta; }")},
        {"", K("mystery(b); b[i]++;")},
        {"", K("*(n ? a : b) = 0; beta = *a + *b;")},
        {"a", "float get(global float *p) { return *p; }" K("*b = get(a); get(b);")},
        {"", "void clear(global float *p) { *p = 0; }" K("clear(b); *b += 1;")},
    };
    CHECK(examples, spell_first_reads);
}

static void spell_by_id(FILE *out, const struct ck_kernel_facts *facts)
{
    for (size_t i = 0; i < facts->param_count; i++)
        fputs(facts->params[i].by_global_id ? facts->params[i].name : "", out);
}

static void indexing_by_id(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"ab", K("b[i] = a[get_global_id(0)];")},
        {"ab", K("int j; j = (int)i; if (j < n) *(b + j) = j[a];")},
        {"ab", K("a += i; global float *p = &b[i]; p[0] = *a;")},
        {"b", "void put(global float *p, uint at) { p[at] = 1; }" K("put(b, i);")},
        {"b", K("b[i] = a[i] + a[i + 1];")},
        {"b", K("atomic_inc((global int *)b + i);")},
        {"", K("b[get_global_id(1)] = a[get_local_id(0)];")},
        {"", K("b[(uchar)i] = a[get_global_id(n)];")},
        {"", K("for (; i < n; i += 64) b[i] = 1;")},
        {"", K("if (n) i = 0; b[i] = 1;")},
        {"", K("a[i] = 1; mystery(a); (b + i)[i] = 1;")},
        {"", K("((global float4 *)b)[i] = vload4(0, a + i);")},
        {"a",
         "struct s { int x, v[2]; };"
         "kernel void k(global struct s *a) { size_t i = get_global_id(0); a[i].v[1] = a[i].x; }"},
        {"", "struct s { int x, v[2]; };"
             "kernel void k(global struct s *a) { (&a->x)[get_global_id(0)] = 1; }"},
        {"", "struct s { int x, v[2]; };"
             "kernel void k(global struct s *a) { a->v[get_global_id(0)] = 1; }"},
    };
    CHECK(examples, spell_by_id);
}

static void spell_items(FILE *out, const struct ck_kernel_facts *facts)
{
    struct ck_access access = usual_access(facts, &facts->params[1]);
    if (access.first_id == access.end_id)
        fputs("some", out);
    else
        fprintf(out, "%zu-%zu", access.first_id, access.end_id - 1);
    fputs(facts->params[1].by_parts ? ", by parts" : "", out);
}

static void work_items(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"0-255", K("b[i] = a[i] > 0 ? 1 : 2;")},
        {"0-99", K("if (i < n) b[i] = 1;")},
        {"0-99", K("if (n <= (int)i) return; b[i] = 1;")},
        {"0-99", "bool inside(uint n) { return get_global_id(0) < n; }" K(
                     "if (!inside(n)) return; b[i] = 1;")},
        {"0-99", K("if (i <= 99) b[i] = 1;")},
        {"0-100", K("if (i <= n) b[i] = 1;")},
        {"0-49", K("n /= 2; if (i < n) b[i] = 1;")},
        {"0-99", K("if (i < (uchar)n) b[i] = 1;")},
        {"1-99", K("if (i > 0 && i < n) b[i] = 1;")},
        {"0-99", K("if (i < n) if (i < 100) b[i] = 1;")},
        {"some", K("if (i % 2) b[i] = 1;")},
        {"some", K("if (i < 3 || i > n) b[i] = 1;")},
        {"some", K("if (get_local_id(0) < n) b[i] = 1;")},
        {"0-0", K("if (!i) b[i] = 1;")},
        {"1-255", K("for (int j = 0; j < i; j++) b[i] = 1;")},
        {"0-255, by parts", "kernel void k(int n, global int4 *b) { b[get_global_id(0)].y = 1; }"},
    };
    CHECK(examples, spell_items);
}

static void spell_atomics(FILE *out, const struct ck_kernel_facts *facts)
{
    static const char *const names[] = {"none", "narrow", "relaxed", "unknown", "shared"};
    fprintf(out, "%s%s", names[facts->params->atomics], facts->may_wait ? " waits" : "");
}

#define ATOMIC(body) "kernel void k(global atomic_int *m, volatile global int *v, int n) {" body "}"
#define ALL "memory_scope_all_svm_devices"
#define RELAXED_STORE "atomic_store_explicit(m, 1, memory_order_relaxed, " ALL ");"

static void atomics(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"none", ATOMIC("*(global int *)m = 1; atomic_inc(v);")},
        {"narrow", ATOMIC("atomic_add((global int *)m, 1);")},
        {"narrow", ATOMIC("atomic_store(m, 1);")},
        {"narrow", ATOMIC("atomic_store_explicit(m, 3, memory_order_release);")},
        {"narrow", ATOMIC("atomic_load_explicit(m, memory_order_acquire, memory_scope_device);")},
        {"relaxed", ATOMIC(RELAXED_STORE)},
        {"relaxed", ATOMIC("atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release,"
                           "memory_scope_device); mem_fence(CLK_GLOBAL_MEM_FENCE);" RELAXED_STORE)},
        {"shared", ATOMIC("atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release," ALL
                          ");" RELAXED_STORE)},
        {"shared", ATOMIC("work_group_barrier(CLK_GLOBAL_MEM_FENCE, " ALL ");" RELAXED_STORE)},
        {"shared", ATOMIC("atomic_fetch_add_explicit(m + 1, 1, memory_order_acq_rel,"
                          "memory_scope_all_devices); atomic_load(m);")},
        {"shared", ATOMIC("atomic_compare_exchange_strong_explicit(m, &n, 1, memory_order_acquire,"
                          "memory_order_relaxed, " ALL ");")},
        {"shared", "void put(atomic_int *p, memory_scope scope)"
                   "{ atomic_store_explicit(p, 1, memory_order_seq_cst, scope); }" ATOMIC(
                       "put(m, " ALL ");")},
        {"unknown", ATOMIC("atomic_store_explicit(m, 1, memory_order_release, n);")},
        {"unknown", ATOMIC("atomic_store_explicit(m, 1, n, " ALL ");")},
        {"unknown", ATOMIC("mystery(m);")},
    };
    CHECK(examples, spell_atomics);
}

static void waiting(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"none", ATOMIC("for (int j = 0; j < n; j++) v[j] += v[0];")},
        {"none",
         ATOMIC("if (v[0]) return; for (int j = 0; j < n; j++) if (atomic_inc(v)) *v = 1;")},
        {"none", ATOMIC("do { if (*v) break; } while (0);")},
        {"none waits", ATOMIC("for (int j = 0; j < 1 << 24 && !v[2]; j++) {}")},
        {"none waits", ATOMIC("do n = *v; while (!n);")},
        {"none waits", ATOMIC("bool done = false; while (!done) if (*v == 2) done = true;")},
        {"none waits", ATOMIC("int seen[1] = {0}; while (!seen[0]) seen[0] = *v;")},
        {"none waits", ATOMIC("for (;;) switch (*v) { case 1: return; }")},
        {"none waits", ATOMIC("again: if (!*v) goto again;")},
        {"none waits", ATOMIC("while (atomic_cmpxchg(v, 0, 1));")},
        {"narrow waits", ATOMIC("for (;;) if (atomic_load(m)) break;")},
        {"narrow waits",
         "bool ready(global atomic_int *p) { if (atomic_load(p)) return 1; return 0; }" ATOMIC(
             "while (!ready(m));")},
    };
    CHECK(examples, spell_atomics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts),          cmocka_unit_test(kinds),
        cmocka_unit_test(earlier_contents), cmocka_unit_test(indexing_by_id),
        cmocka_unit_test(work_items),       cmocka_unit_test(atomics),
        cmocka_unit_test(waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
