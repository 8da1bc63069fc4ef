#include "examples.h"

#include <string.h>

static const void *usual_argument(const void *context, size_t index, size_t size)
{
    static const int hundred = 100;
    (void)context, (void)index;
    return size == sizeof hundred ? &hundred : NULL;
}

struct ck_access usual_access(const struct ck_kernel_facts *facts,
                              const struct ck_param_facts *param)
{
    static const struct ck_ndrange range = {2, .global = {256, 4, 1}, .local = {0, 0, 1}};
    return ck_access_in_launch(facts->terms, param,
                               &(struct ck_launch_values){&range, usual_argument});
}

static void spell_access(FILE *out, const char *before, struct ck_access access)
{
    fprintf(out, "%s%c%c", before, "-?rR"[access.reads], "-?wW"[access.writes]);
}

void spell_accesses(FILE *out, const struct ck_kernel_facts *facts)
{
    for (size_t i = 0; i < facts->param_count; i++)
        if (facts->params[i].kind != CK_PARAM_VALUE && facts->params[i].kind != CK_PARAM_SAMPLER)
            spell_access(out, " ", usual_access(facts, &facts->params[i]));
    if (facts->indirect.reads || facts->indirect.writes)
        spell_access(out, " +", usual_access(facts, &facts->indirect));
}

void check_examples(const struct example *examples, size_t count, spelling *spell)
{
    size_t wrong = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        struct ck_program_facts *program =
            ck_analyse(example->source, strlen(example->source), example->options);
        const struct ck_kernel_facts *facts = ck_facts_of_kernel(program, "k");
        char text[1024] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        if (facts)
            spell(out, facts);
        else
            fputs("none", out);
        fclose(out);
        ck_program_facts_free(program);
        const char *found = text + (text[0] == ' ');
        if (strcmp(found, example->expected) != 0) {
            print_error("expected \"%s\", found \"%s\": %.600s\n", example->expected, found,
                        example->source);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}
