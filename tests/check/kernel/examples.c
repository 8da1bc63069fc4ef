#include "examples.h"

#include <string.h>

static void spell_access(FILE *out, const char *before, const struct ck_param_facts *param)
{
    fprintf(out, "%s%c%c", before, "-?rR"[param->reads], "-?wW"[param->writes]);
}

void spell_accesses(FILE *out, const struct ck_kernel_facts *facts)
{
    for (size_t i = 0; i < facts->param_count; i++)
        if (facts->params[i].kind != CK_PARAM_VALUE && facts->params[i].kind != CK_PARAM_SAMPLER)
            spell_access(out, " ", &facts->params[i]);
    if (facts->indirect.reads || facts->indirect.writes)
        spell_access(out, " +", &facts->indirect);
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
