/* Macros, conditions, options and included files, seen through the facts that they lead to. */
#include "examples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writes a if the condition holds, and b if not. */
#define IF(condition) K("\n#if " condition "\n*a = 1;\n#else\n*b = 1;\n#endif\n")
#define YES "-W --"
#define NO "-- -W"
#define EITHER "-? -?"

static void macros(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {YES, "#define OUT a\n" K("*OUT = 1;")},
        {YES, "#define a a\n#define PUT(p, x) (p)[0] = (x)\n" K("PUT(a, min(1, 2));")},
        {YES, "#define f(x) x\n#define g f\n" K("*g\n(g(a)) = 1; int f = 0;")},
        {YES, "#define CAT(x, y) x ## y\n" K("*CAT(, a) CAT(,) = CAT(be, ta) + CAT(1, 0);")},
        {"RW --", "#define CAT(x, y, z) x##y##z\n" K("*a CAT(+, , =) 1;")},
        {YES, "#define N 4\n#define CAT(x, y) x##y\n#define V(x, y) CAT(x, y)\n" K(
                  "V(vstore, N)(0, 0, a);")},
        {"-- --", "#define TEXT(x) #x\n" K("printf(TEXT(*a = \"\\\"\"[0]; *b));")},
        {"R- -W", "#define CALL(f, ...) f(__VA_ARGS__)\n" K("CALL(vstore2, *a, 0, b);")},
        {"R- --", "#define SAY(f, rest...) printf(f, ##rest)\n" K("SAY(\"\"); SAY(\"%f\", *a);")},
        {YES, "#define NONE() *a\n#define OBJECT (a)\n" K("NONE() = 1; OBJECT;")},
        {NO, "#define a b\n#undef a\n#define X a\n#undef X\n#define X b\n" K("*X = 1;")},
        {YES,
         "#def\\\nine PUT *\\\r\n a = 1 // *b = 1\n" K("PUT; /* *b = 1;\n */ // \\\n*b = 1;\n")},
        {YES, "\xef\xbb\xbf /* */ # define X /*\n*/ a\r\n#\n#line 3\n" K("*X = '\"' + '/';")},
        {YES, K("\n#pragma unroll 4\n_Pragma(\"unroll\") for (; i < n; i++) a[i] = 1;")},
        {YES, "#define PUT(p) *p = 1\n" K("PUT(\n#if 1\na\n#else\nb\n#endif\n);")},
        {YES, "#define MAKE(name) kernel void name(global int *a, global int *b) { *a = 1; }\n"
              "MAKE(j) MAKE(k)"},
        {"none", "#define f(x) x\n" K("f(") "("},
        {"none", "#error no\n" K("")},
        {"none", "#if 1\n" K("")},
        {"none", "#endif\n" K("")},
    };
    CHECK(examples, spell_accesses);
}

static void arithmetic(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {YES, IF("1 + 2 * 3 == 7 && (1 << 40) / 2 % 7 == 1 && -7 / 2 == -3")},
        {YES,
         IF("0x10 == 020 && 0b11 == 3UL && 'a' == 97 && '\\n' == 10 && (5 ^ 1 | 8 & ~0) == 12")},
        {YES, IF("-1 > 0u && -1 < 0xffffffff && -1 >> 1 == -1 && (0 ? 1u : -1) > 0")},
        {NO, IF("UNSET || defined UNSET || defined(UNSET)")},
        {NO, IF("0 && 1 / 0")},
        {YES, "#define ZERO 0\n#define HAS defined(ZERO)\n" IF("HAS && !ZERO && defined ZERO")},
        {YES, "#define MAX(x, y) ((x) > (y) ? (x) : (y))\n" IF("MAX(2, 3) == 3")},
        {NO, K("\n#if 0\n#if 1\ndon't\n#else\n#error\n#endif\n#elif 1\n*b = 1;\n#elif 1\n*a = 1;\n"
               "#else\n*a = 1;\n#endif\n")},
        {EITHER, IF("1 / 0")},
    };
    CHECK(examples, spell_accesses);
}

static void options(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {YES, IF("X == 1"), "-DX"},
        {YES, IF("X == 2 && Y == 3"), " -cl-std=CL2.0 -D X=2\t-w\n-DY=3 "},
        {NO, IF("defined X"), "-DX -U X"},
        {YES, IF("X == 3"), "-D X=\"1 + 2\""},
        {YES, IF("X == 3"), "-D \"X=1 + 2\""},
        {YES, IF("X == 3"), "-D 'X=1 + 2'"},
        {YES, IF("X == 97"), "-DX='a'"},
        {YES, IF("F(2) == 4"), "-DF(x)=x*x"},
        {YES, K("*a = 1; EMPTY; printf(TEXT);"), "-DEMPTY= -DTEXT=\\\"*b=1\\\""},
        {YES, IF("defined cl_khr_fp64"), "-Dcl_khr_fp64 -D"},
        {"none", K(""), "-cl-std=CLC++2021"},
    };
    CHECK(examples, spell_accesses);
}

#define FP64(yes, no) "\n#ifdef cl_khr_fp64\n" yes "\n#else\n" no "\n#endif\n"

static void conditions_of_the_driver(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {EITHER, IF("defined(cl_khr_fp64)")},
        {EITHER, IF("__OPENCL_VERSION__ >= CL_VERSION_2_0")},
        {EITHER, IF("__opencl_c_images || __NV_CL_C_VERSION > 100")},
        {EITHER, IF("__has_builtin(__builtin_expect)")},
        {YES, IF("defined __OPENCL_VERSION__ && !defined(__cplusplus) && !defined __CUDACC__")},
        {NO, IF("defined(__AMDGPU__) && FAST")},
        {YES, "#ifndef __MY_H__\n#define __MY_H__\n" K("*a = 1;") "\n#endif"},
        {YES, "#if __OPENCL_C_VERSION__ < 120\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
              "#endif\n" K("*a = 1;")},
        {YES,
         FP64("void f(global float *p) { *p = 1; }", "void f(global float *p) {}") K("*a = 1;")},
        {"-? --",
         FP64("void f(global float *p) { *p = 1; }", "void f(global float *p) {}") K("f(a);")},
        {"-? --",
         FP64("void f(global float *p) {}", "void f(global float *p) { *p = 1; }") K("f(a);")},
        {YES, FP64("typedef double real;", "typedef float real;") K("real x = 1; *a = x;")},
        {YES, FP64("#define OUT a", "#error needs doubles") K("*OUT = 1;")},
        {YES, FP64("#define ON", "") K(FP64("", "*a = 1;") "\n#ifdef ON\n*a = 2;\n#endif\n")},
        {EITHER, FP64("#define OUT a", "#define OUT b") K("*OUT = 1;")},
        {EITHER, FP64("", "#define a b") K("*a = 1;")},
        {EITHER, FP64("enum { ON };", "enum { ON = 1 };") K("*(ON ? a : b) = 1;")},
        {"-? --", FP64("#define PUT(p)", "#define PUT(p) *p = 1") K("PUT(a);")},
        {"-? --", FP64("#define GO", "#define GO return;") "#define ID(x) x\n" K("ID(GO) *a = 1;")},
        {"-? --", K(FP64("", "return;") "*a = 1;")},
        {"-?",
         "#define BEGIN {\nkernel void k(global int *a) BEGIN" FP64("", "return;") "*a = 1; }"},
        {"-? --", K(FP64("if (1) {", "if (0) {") "*a = 1; }")},
        {"-w --", K(FP64("", "if (beta)") "*a = 1;")},
        {YES, FP64("", K("*a = 1;"))},
        {YES, "#define MAKE(x) " K("*a = x;") FP64("", "MAKE(1)")},
        {"-?", "struct s;\nkernel void k(global struct s *a);" FP64(
                   "#define X",
                   "#define X *(global int *)a = 1;") "kernel void k(global struct s *a) { X }"},
        {"none", "kernel void k(" FP64("int n", "int n, int m") ") {}"},
        {"?? ?? ?? ?? +??", "#include \"no/such/file.h\"\n" K("*a = 1;"), NULL},
        {YES, K("*a = 1;") "\n#include <no/such/file.h>\n"},
    };
    CHECK(examples, spell_accesses);
}

static void more_questions_than_readings(void **state)
{
    (void)state;
    char source[4096];
    char *end = stpcpy(source, "kernel void k(global int *a) {\n");
    for (int i = 0; i < 40; i++)
        end += sprintf(end, "#ifndef cl_extension_%d\nreturn;\n#endif\n", i);
    stpcpy(end, "*a = 1; }");
    struct ck_program_facts *program = ck_analyse(source, strlen(source), NULL);
    const struct ck_kernel_facts *facts = ck_facts_of_kernel(program, "k");
    assert_int_equal(facts->params->kind, CK_PARAM_POINTER);
    assert_int_equal(facts->params->writes, CK_UNKNOWN);
    assert_ptr_equal(ck_facts_of_kernel(program, "k"), facts);
    ck_program_facts_free(program);
}

static const char *const files[][2] = {
    {"my headers/outer.h",
     "#pragma once\n#include \"inner.h\"\n#ifdef SEEN\n#error\n#endif\n#define SEEN"},
    {"my headers/inner.h",
     "#ifndef INNER\n#define INNER\n#include \"inner.h\"\n#define OUT a\n#endif"},
    {"my headers/float.h", "void f(global float *p) { *p = 2; }"},
    {"my headers/double.h", "void f(global float *p) { *p = 1; }"},
    {"endless.h", "#include \"endless.h\"\n"},
};

static void included_files(void **state)
{
    (void)state;
    char directory[] = "/tmp/clferry-kernel-XXXXXX";
    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);
    assert_int_equal(mkdir("my headers", 0700), 0);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        FILE *file = fopen(files[i][0], "w");
        assert_non_null(file);
        fputs(files[i][1], file);
        fclose(file);
    }
    static const char where[] = "-I nowhere -I \"my headers\"";
    static const struct example examples[] = {
        {YES, "#include <outer.h>\n#include \"./outer.h\"\n" K("*OUT = 1;"), where},
        {YES, "#include \"my headers/outer.h\"\n" K("*OUT = 1;")},
        {YES, "#define Q(x) #x\n#define FILE(x) Q(x.h)\n#include FILE(inner)\n" K("*OUT = 1;"),
         where},
        {YES, "#define FILE <inner.h>\n#include FILE\n" K("*OUT = 1;"), "-Imy\\ headers"},
        {YES, FP64("", "#include <inner.h>") "#include <inner.h>\n" K("*OUT = 1;"), where},
        {YES, K("*OUT = 1;"), "-include \"my headers/inner.h\""},
        {"?? ?? ?? ?? +??", "#include \"my headers\"\n" K("")},
        {"none", "#include \"endless.h\"\n" K("")},
    };
    static const char source[] = FP64("#include <double.h>", "#include <float.h>") K("f(a);");
    struct ck_program_facts *program = ck_analyse(source, strlen(source), where);
    CHECK(examples, spell_accesses);

    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        assert_int_equal(unlink(files[i][0]), 0);
    assert_int_equal(rmdir("my headers"), 0);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(rmdir(directory), 0);
    assert_int_equal(ck_facts_of_kernel(program, "k")->params->writes, CK_SURELY);
    ck_program_facts_free(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(macros),
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(options),
        cmocka_unit_test(conditions_of_the_driver),
        cmocka_unit_test(more_questions_than_readings),
        cmocka_unit_test(included_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
