/* Which source a program has after builds that no driver here can be made to show, and what
 * survives saving it. */
#include "check/core/model/programs.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEXT(literal) ((struct ck_field){literal, sizeof(literal) - 1})
#define BODY "kernel void k(global int *a) { ACCESS; }\n"

static const char devices[2];
static const void *const handles[] = {&devices[0], &devices[1]};
static const struct ck_devices first = {handles, 1}, second = {handles + 1, 1}, both = {handles, 2};

static struct ck_recipe recipe_of(const char *options)
{
    struct ck_recipe recipe = {0};
    ck_recipe_add(&recipe, ck_analyse(BODY, strlen(BODY), options));
    ck_free(ck_recipe_save(&recipe).bytes);
    return recipe;
}

static bool build(struct ck_program *program, const char *options, struct ck_devices on)
{
    struct ck_recipe recipe = recipe_of(options);
    return ck_program_adopt(program, &recipe, on);
}

static enum ck_certainty writes(struct ck_program_facts *facts)
{
    const struct ck_kernel_facts *kernel = ck_facts_of_kernel(facts, "k");
    return kernel ? kernel->params[0].writes : CK_UNKNOWN;
}

static void devices_must_agree(void **state)
{
    (void)state;
    struct ck_program program = {0};
    assert_false(build(&program, "-DACCESS=*a=1", first));
    assert_false(build(&program, "-DACCESS=*a=1", second));
    assert_int_equal(writes(program.facts), CK_SURELY);
    assert_true(build(&program, "-DACCESS=", second));
    assert_true(!program.facts && !program.input_count);
    assert_true(build(&program, "-DACCESS=", first));
    assert_int_equal(writes(program.facts), CK_NEVER);

    ck_program_doubt(&program, first);
    build(&program, "-DACCESS=", second);
    assert_true(!program.facts && !program.input_count);
    build(&program, "-DACCESS=", both);
    assert_non_null(program.facts);
    ck_program_class.finalise(&program.object);
}

static bool library_keeps_source(const char *library_options, const char *link_options)
{
    struct ck_program library = {0};
    struct ck_recipe recipe = recipe_of("-DACCESS=");
    recipe.link_options = ck_copy_text(library_options);
    ck_program_adopt(&library, &recipe, both);
    recipe.link_options = ck_copy_text(link_options);
    ck_recipe_link(&recipe, &library);
    ck_program_class.finalise(&library.object);
    struct ck_row saved = ck_recipe_save(&recipe);
    ck_free(saved.bytes);
    ck_recipe_clear(&recipe);
    return saved.size > 0;
}

static void a_library_dissolves_only_under_the_same_options(void **state)
{
    (void)state;
    assert_true(library_keeps_source("-create-library", ""));
    assert_true(
        library_keeps_source("-create-library -enable-link-options", "-cl-no-signed-zeros"));
    assert_false(library_keeps_source("-create-library", "-cl-no-signed-zeros"));
    assert_false(library_keeps_source("-create-library -cl-no-signed-zeros", ""));
}

static struct ck_program_facts *with_headers(void)
{
    const struct ck_header headers[] = {{"./x/one.h", TEXT("#include \"../two.h\"\r\n")},
                                        {"two.h", TEXT("#include <x//three.h>\n")},
                                        {"x/three.h", TEXT("#define ACCESS *a = \\\n 1\n")},
                                        {"x/three.h", TEXT("#define ACCESS\n")}};
    return ck_analyse_with_headers(TEXT("#include \"x/one.h\"\n" BODY), "-DUNUSED", headers, 4);
}

static void a_saved_recipe_comes_back_whole(void **state)
{
    (void)state;
    struct ck_recipe recipe = {.link_options = ck_copy_text("")};
    ck_recipe_add(&recipe, with_headers());
    ck_recipe_add(&recipe, ck_analyse("", 0, NULL));
    assert_int_equal(writes(recipe.units[0]->facts), CK_SURELY);
    struct ck_row saved = ck_recipe_save(&recipe);

    struct ck_recipe restored = ck_recipe_restore((struct ck_field){saved.bytes, saved.size});
    assert_int_equal(restored.unit_count, 2);
    assert_string_equal(restored.link_options, "");
    assert_int_equal(writes(restored.units[0]->facts), CK_SURELY);
    assert_true(ck_keys_equal(restored.key, recipe.key));
    ck_free(ck_recipe_save(&restored).bytes);
    assert_true(ck_keys_equal(restored.key, recipe.key));
    ck_recipe_clear(&restored);

    for (size_t size = 0; size < saved.size; size++) {
        restored = ck_recipe_restore((struct ck_field){saved.bytes, size});
        assert_true(restored.unit_count < 2);
        ck_recipe_clear(&restored);
    }
    ck_free(saved.bytes);
    ck_recipe_clear(&recipe);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_must_agree),
        cmocka_unit_test(a_library_dissolves_only_under_the_same_options),
        cmocka_unit_test(a_saved_recipe_comes_back_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
