/* Which arguments are read and written, and how surely. */
#include "examples.h"

static void plain_accesses(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"-- --", K("")},
        {"R- -W", K("b[i] = a[i];")},
        {"R- -W", K("*b = *a;")},
        {"R- -W", K("i[b] = *(i + a - 1);")},
        {"RW RW", K("a[i] += 1; --b[i];")},
        {"R- -W", K("b[(int)a[i]] = 1;")},
        {"R- -W", K("*b++ = *a++;")},
        {"-- -W", K("b[0] = sizeof a[0] + sizeof(*a) + vec_step(a[0]);")},
        {"-- -W", K("b[0] = (a != 0) + !a + (&a[4] - a) + (a < b); (void)a;")},
        {"R- -W", K("((global float4 *)b)[i].xy = ((const global float4 *)a)[i].s23;")},
        {"R- -W", K("((global float4 *)b)[i][2] = (float4)(a[0], 1, 2, 3).x;")},
        {"R- -W", K("float t[2] = {a[0], 1}; b[0] = t[1], t[0] = 2;")},
        {"-- -W", K("{ float a[1]; a[0] = 1; b[0] = a[0]; }")},
        {"R- -W", "kernel void k(constant int *c, local int *l) { l[0] = c[0]; }"},
        {"R- -W", "__kernel void k(__global const int a[], __global int b[restrict]) { *b = *a; }"},
        {"R- -W", "struct s { int x, v[4]; }; kernel void k(global struct s *a, global struct s *b)"
                  "{ b->v[1] = a[2].x; }"},
        {"-- -W", "struct s { int x, v[4]; }; kernel void k(global struct s *a, global struct s *b)"
                  "{ global int *v = a->v, *x = &b->x; *x = v != 0; }"},
        {"-W", "typedef int row[4]; kernel void k(global row *a) { a[1][2] = 0; }"},
        {"-W", "kernel void k(global int (*a)[4]) { global int *p = a[1]; p[0] = 0; }"},
        {"-W", "kernel void k(global int *a); void k(global int *out) { *out = 1; }"},
        {"", "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(void) {}"},
        {"none", "void k(global int *a) {}"},
        {"none", "kernel void other(global int *a) {}"},
    };
    CHECK(examples, spell_accesses);
}

static void aliases(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"R- -W", K("global float *p = a + 1, *q = &b[i]; *q = p[2];")},
        {"R- -W", K("global float *p = a; float x = *p; p = b; *p = x;")},
        {"R- -W", K("*({ global float *p = b; p + 1; }) = ({ beta = *a; if (n) n++; beta; });")},
        {"-w -w", K("*(n ? a : b) = 1;")},
        {"-W --", K("*(1 ? a : b) = 1;")},
        {"-w -w", K("global float *p = a; if (n) p = b; *p = 1;")},
        {"-- -W", K("global float *p = a; if (n) { p = b; *p = 1; }")},
        {"-- -w", K("global float *p = a; if (beta) { p = b; *p = 1; }")},
        {"Rw rW",
         K("for (int s = 0; s < n; s++) { b[i] = a[i]; global float *t = a; a = b; b = t; }")},
        {"-w -w", K("global float *p = 0; while (beta) { p = a; if (n) break; p = b; } *p = 1;")},
        {"-W -w", K("global float *p = a; for (int s = 0; s < n; s++, p = b) *p = 1;")},
        {"-W --", K("global float *p = a, **q = &p; **q = 1;")},
        {"-? -?", K("global float *p = a, **q = &p; *q = b; *p = 1;")},
        {"-? -?", K("global float *all[] = {a, b}; all[n][i] = 1;")},
        {"R- -W", K("struct { global float *in, *out; } s = {a, b}; s.out[i] = s.in[i];")},
        {"R- -W", K("struct { global float *in, *out; } s = {.out = b, .in = a}; *s.out = *s.in;")},
        {"R- -W",
         "struct s { global float *in, *out; }; void f(struct s *s) { *s->out = *s->in; }" K(
             "struct s s; s.in = a; s.out = b; struct s t = s; f(&t);")},
        {"-W --", "struct s { global float *p; }; struct s f(global float *p)"
                  "{ return (struct s){p}; }" K("*f(a).p = 1;")},
        {"-W --", K("struct { global float *p; } s; global float **q = &s.p; *q = a; *s.p = 1;")},
        {"-W --", K("struct { global float *p[2]; } s = {{a, a}}; *s.p[n] = 1;")},
        {"-w --", K("global float *p = 0; again: if (p) *p = 1; p = a; if (n--) goto again;")},
    };
    CHECK(examples, spell_accesses);
}

static void escapes(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"?? -- +??", K("mystery(a);")},
        {"?? -- +??", "void elsewhere(const global float *p);" K("elsewhere(a + 1);")},
        {"?? -- +??", K("struct in { global float *p; } s = {a}; struct { struct in *q; } t = {&s};"
                        "mystery(&t);")},
        {"?? --", K("ulong x = (ulong)a;")},
        {"?? -- +-W", K("*(global float *)((ulong)a + 4) = 1;")},
        {"?? -W", K("*(global float *global *)b = a;")},
        {"?? --", K("union { global float *p; ulong x; } u; u.p = a;")},
        {"?? --", K("union { global float *p; ulong x; } u = {a}; n = u.x;")},
        {"?? --", K("global float *p = a; ulong x = *(ulong *)&p;")},
        {"?? -- +??", K("struct { global float *p; } s = {a}; mystery(&s);")},
        {"?? -- +??", K("struct { global float *p; } s = {a}; mystery(s);")},
        {"?? -- +-?", K("struct { struct { global float *p; } in; } s = {a}; *s.in.p = 1;")},
        {"?? --", "global float *kept;" K("kept = a;")},
        {"?? --", K("drivers_type x = a;")},
        {"?? ?? +??", K("asm volatile(\"st [%0], %1;\" :: \"l\"(a), \"f\"(b[0]));")},
        {"?? ?? +??", K("void (^block)(void) = ^{ a[0] = 1; }; block();")},
        {"?? -W +??", "void f(global float *p) { ^{ *p = 1; }(); }" K("f(a); *b = 0;")},
        {"?- +??", "kernel void k(constant int *c) { mystery(c); }"},
        {"R? -- +??", K("beta = *a; mystery(a);")},
        {"R?", "kernel void k(global drivers_type *a) { int n = a->x != 0; }"},
    };
    CHECK(examples, spell_accesses);
}

static void indirect_accesses(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"+RW", "struct job { long factor; ulong in, out; }; kernel void k(struct job j)"
                "{ *(global int *)j.out = j.factor * *(global int *)j.in; }"},
        {"+RW", "struct pair { global int *in, *out; }; kernel void k(struct pair p)"
                "{ ((global int *)p.out)[0] = 2 * p.in[0]; }"},
        {"", "struct pair { global int *in, *out; }; kernel void k(struct pair p) {}"},
        {"R- +RW", "struct table { global int *rows; };"
                   "kernel void k(global struct table *t) { t->rows[get_global_id(0)]++; }"},
        {"R- +-W", "struct table { global int *rows; };"
                   "kernel void k(global struct table *t) { struct table c = *t; *c.rows = 1; }"},
        {"R- -W",
         "kernel void k(global int *global *from, global int *global *to) { *to = *from; }"},
        {"rw +rw", "struct node { global struct node *next; int value; };"
                   "kernel void k(global struct node *n)"
                   "{ for (int hops = 0; n && hops < 100; hops++, n = n->next) n->value++; }"},
        {"+-w", "kernel void k(ulong address) { if (address) *(global int *)address = 1; }"},
    };
    CHECK(examples, spell_accesses);
}

static void conditions(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"R- -W", K("if (i < n) b[i] = a[i];")},
        {"R- -W", K("if (n > i) b[i] = a[i];")},
        {"R- -W", K("if (i >= n) return; b[i] = a[i];")},
        {"R- -W", K("if (!(4 * i + 3 < n)) { return; } b[i] = a[i];")},
        {"R- -W", K("int x = i, y = get_global_id(1); if (x >= n || y >= n) return; *b = *a;")},
        {"R- -W", K("if (i > 0 && i < n - 1) b[i] = a[i - 1];")},
        {"R- -W", K("bool inside = i < n; if (inside) b[i] = a[i];")},
        {"R- -W", K("int2 p = (int2)(i, i); if (any(p >= n) || p.x >= n) return; *b = *a;")},
        {"R- -W", K("b[i] = i < n ? a[i] : 0;")},
        {"-- -W", K("if (get_local_id(0) == 0) b[0] = 1;")},
        {"-W -W", K("if (i < n) a[i] = 1; else b[i] = 1;")},
        {"-- -W", K("if (i < n) return; b[i] = 1;")},
        {"-- -W", K("if (i == n) b[i] = 1;")},
        {"-- --", K("if (i > 1000) b[i] = 1;")},
        {"-- --", K("if ((int)i < 0) b[i] = 1;")},
        {"-- -W", K("if (i * n > 0) b[i] = 1;")},
        {"-W --", K("if (i < 3 * n) a[i] = 1; else b[i] = 1;")},
        {"-- -w", K("if (i < beta) b[i] = 1;")},
        {"R- -w", K("if (i < (int)a[0]) b[i] = 1;")},
        {"R- -w", K("if (a[i] > 0) b[i] = 1;")},
        {"-- -W", K("if (n > 0) b[i] = 1;")},
        {"-- -w", K("if (beta > 0) b[i] = 1;")},
        {"-- -w", K("if (b) b[i] = 1;")},
        {"-- -W", K("if (n ? 1L << 40 : 0) b[i] = 1;")},
        {"-- -w", K("if (beta ? 1L << 40 : 0) b[i] = 1;")},
        {"-- -w", K("if (i < n && beta) b[i] = 1;")},
        {"-- -w", K("if (i < n) { if (beta) return; } b[i] = 1;")},
        {"r- -W", K("float x = 0; if (beta != 0) x = a[i]; b[i] = x;")},
        {"R- -W", K("b[i] = n && a[i];")},
        {"r- -W", K("b[i] = beta && a[i];")},
        {"-- rW", K("if (beta != 0) b[i] *= beta; else b[i] = 0;")},
        {"-W -W", K("if (0) b[0] = a[0]; if (n) *a = 1; else if (beta) n++; *b = 1;")},
        {"-w -W", K("if (0) b[0] = a[0]; if (b) *a = 1; else if (beta) n++; *b = 1;")},
        {"-- --", K("if (0) a[0] = 1; while (0) b[0] = 1; n = 0 && a[0]; n = 1 || b[0];")},
        {"-- -W", K("const int on = 2 - 2; if (on) *a = 1; else *b = 1;")},
        {"-- -W", "enum { OFF }; constant int on = OFF + 1;" K("if (!on) *a = 1; *b = 1;")},
        {"-- --", K("if (sizeof(int) == 8 || (uchar)256 || -1 < 0u) *a = 1; return; *b = 1;")},
        {"-W --", K("int on = 0; if (n) on = 1; if (on) *a = 1;")},
        {"-w --", K("int on = 0; if (beta) on = 1; if (on) *a = 1;")},
        {"-w --", K("int on = 0, *p = &on; *p = n; if (on) *a = 1;")},
        {"-w --", K("local int on; on = 0; barrier(CLK_LOCAL_MEM_FENCE); if (on) *a = 1;")},
        {"-- -W", K("switch (n) { case 0: *a = 1; break; default: *b = 1; }")},
        {"-w -w", K("switch ((int)beta) { case 0: *a = 1; break; default: *b = 1; }")},
        {"-- -W", K("switch (n) { case 0: *a = 1; break; } *b = 1;")},
        {"-w -W", K("switch ((int)beta) { case 0: *a = 1; break; } *b = 1;")},
        {"-- -w", K("switch (n) { case 0: return; } *b = 1;")},
        {"-- -W", K("switch (2) { case 1: *a = 1; case 2: n++; case 3: *b = 1; break; "
                    "default: *a = 1; }")},
        {"-w --", K("switch (n) { case 0: if (0) { case 1: *a = 1; } }")},
        {"-W -w", K("*a = 1; if (n) goto end; *b = 1; end:;")},
        {"-w --", K("goto in; if (0) { in: *a = 1; }")},
    };
    CHECK(examples, spell_accesses);
}

static void loops(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"R- -W", K("for (int j = 0; j < n; j++) b[j] = a[j];")},
        {"R- -W", K("for (; i < n; i += get_global_size(0)) b[i] = a[i];")},
        {"R- -W", K("int j = n; while (j > 0) beta += a[--j]; *b = beta;")},
        {"R- -W", K("do { *b = *a; } while (beta);")},
        {"R- -W", K("for (;;) { beta = *a; if (beta) break; } *b = 1;")},
        {"R- -w", K("for (int j = 0; j < (int)*a; j++) b[j] = 1;")},
        {"-- -w", K("while (beta > 0) b[i] = beta--;")},
        {"-- -w", K("for (int j = 0; j < n; j++) if (j > 0) b[j] = 1;")},
        {"-- -w", K("for (int j = 0; j < n; j++) { if (beta) continue; b[j] = 1; }")},
        {"-- -w", K("for (int j = 0; j < n; j++) if (beta) return; *b = 1;")},
        {"R- -w", K("int m = 0; for (int j = 0; j < n; j++) if (a[j]) m++; if (i < m) *b = 1;")},
        {"R- -w", K("int m = 0; for (;; m++) if (a[m]) break; while (m > 0) b[--m] = 1;")},
        {"-- -w", K("int m = 0; if (beta) m = n; for (int j = 0; j < m; j++) b[j] = 1;")},
        {"-- --", K("for (int j = 0; j < (n & 1 ? n : 0); j++) b[j] = 1;")},
        {"-- -w", K("for (int j = 0; j < (beta ? n : 0); j++) b[j] = 1;")},
        {"-- -w", "int f(float x) { if (x) return 0; return 9; }" K(
                      "for (int j = 0; j < f(beta); j++) b[j] = 1;")},
        {"-- -W", K("int end = i + 8; if (end > n) end = n; for (; i < end; i++) b[i] = 1;")},
        {"-- -W", K("for (int j = 0; j < 4 && n > 1; j++) b[j] = 1;")},
        {"-- -w", K("for (int j = 0; j < 4 && beta > 1; j++) b[j] = 1;")},
        {"-- -W", K("for (int j = i; j >= n; j--) b[j] = 1;")},
        {"-- --", K("for (int j = 0; j < 0; j++) b[j] = 1;")},
        {"-w --", K("int on = 0; for (int j = 0; j < n; j++) { if (on) *a = 1; on = j; }")},
        {"-w --", K("int x = 0, y = 0; while (beta) { if (y) *a = 1; y = x; x = 1; }")},
        {"-w --", K("int x = 0; for (; beta; x ? *a = 1 : 0) { x = 1; if (n) continue; x = 0; }")},
    };
    CHECK(examples, spell_accesses);
}

#define OVERLOAD "__attribute__((overloadable)) "

static void calls(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"R- -W", "float get(global float *p) { return *p; }" K("*b = get(a);")},
        {"R- -W", "void copy(global float *to, global float *from);" K(
                      "copy(b, a);") "void copy(global float *p, global float *q) { *p = *q; }"},
        {"R- -W",
         "global float *at(global float *p, int i) { return p + i; }" K("*at(b, i) = *at(a, i);")},
        {"-W -W", "void put(global float *p) { *p = 1; }" K("if (n) put(a); put(b);")},
        {"-w -W", "void put(global float *p) { *p = 1; }" K("if (beta) put(a); put(b);")},
        {"-- -W", "void put(global float *p, bool on) { if (on) *p = 1; }" K(
                      "put(a, false); put(b, true);")},
        {"-- -W",
         "bool inside(int n) { return get_global_id(0) < n; }" K("if (inside(n)) *b = 1;")},
        {"-- -W", "void f(int n) { if (n) return; }" K("f(n); *b = 1;")},
        {"-W --", "void set(global float **to, global float *p) { *to = p; }" K(
                      "global float *p; set(&p, a); *p = 1;")},
        {"-W --", "kernel void other(global float *p) { *p = 1; }" K("other(a);")},
        {"-w -w", "void f(global float *p, global float *q, int n)"
                  "{ if (n) f(q, p, n - 1); else *p = 1; }" K("f(a, b, n);")},
        {"R- --", "float g(global float *p, int n); float f(global float *p, int n)"
                  "{ return *p + g(p, n + 1); } float g(global float *p, int n)"
                  "{ return n < 99999 ? f(p, n) : 0; }" K("f(a, 0);")},
        {"R- -W", OVERLOAD "void f(global float *p) { p[0]; }" OVERLOAD
                           "void f(global int *p) { *p = 1; }" K("f(a); f((global int *)b);")},
        {"R- -W", OVERLOAD "void f(global float *p) { p[0]; }" OVERLOAD
                           "void f(global float *p, int x) { *p = x; }" K("f(a); f(b, 1);")},
        {"-- --", OVERLOAD "void f(local float *p) { *p = 1; }" OVERLOAD
                           "void f(global float *p) {}" K("f(a);")},
        {"RW --", OVERLOAD "void atomic_add(global float *p, float x) {}" K(
                      "atomic_add((global int *)a, 1); atomic_add(b, 1);")},
    };
    CHECK(examples, spell_accesses);
}

static void builtins(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"R- -W", K("vstore4(vload4(i, a), i, b);")},
        {"R- -W", K("vstorea_half2_rtz(vload_half2(i, (global half *)a), i, (global half *)b);")},
        {"-W -W", K("fract(beta, a); modf(beta, b + 1);")},
        {"-W -W", K("sincos(beta, &a[i]); frexp(beta, (global int *)b);")},
        {"-W -W", K("remquo(beta, beta, (global int *)a); lgamma_r(beta, (global int *)b);")},
        {"-- R-", K("prefetch(a, 4); printf(\"%p %f\\n\", a, b[0]);")},
        {"-W --", K("*to_global(a) = 1; get_fence(b);")},
        {"R- -W", K("local float t[4]; event_t e = async_work_group_copy(t, a, 4, 0);"
                    "e = async_work_group_strided_copy(b, t, 4, 2, e); wait_group_events(1, &e);")},
        {"RW RW", K("atomic_inc((global int *)a); atom_max((global long *)b, 1);")},
        {"rW Rw", K("atomic_xchg(a, 1); atomic_cmpxchg((global int *)b, 0, 1);")},
        {"R- -W", K("atomic_store((global atomic_int *)b, atomic_load((global atomic_int *)a));")},
        {"Rw Rw", K("atomic_compare_exchange_weak((global atomic_float *)a, b, 1);")},
        {"-W RW", K("atomic_init((global atomic_int *)a, 0);"
                    "atomic_fetch_or_explicit((global atomic_int *)b, 1, memory_order_relaxed);")},
        {"R- -W", "kernel void k(image2d_t a, write_only image2d_t b, sampler_t s)"
                  "{ write_imagef(b, (int2)0, read_imagef(a, s, (int2)(0, 0))); }"},
        {"-- R-", "int4 get(read_write image1d_t m) { return read_imagei(m, 0); }"
                  "kernel void k(image1d_t a, read_write image1d_t b)"
                  "{ if (get_global_id(0) < get_image_width(a)) get(b); }"},
        {"?- -? +??", "kernel void k(image2d_t a, write_only image2d_t b) { mystery(a, b); }"},
    };
    CHECK(examples, spell_accesses);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_accesses), cmocka_unit_test(aliases),
        cmocka_unit_test(escapes),        cmocka_unit_test(indirect_accesses),
        cmocka_unit_test(conditions),     cmocka_unit_test(loops),
        cmocka_unit_test(calls),          cmocka_unit_test(builtins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
