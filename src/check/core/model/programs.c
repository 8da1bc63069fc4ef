#include "check/core/model/programs.h"

#include "check/core/model/kernels.h"

struct ck_device_build {
    const void *device;
    struct ck_key recipe; /* zero if it is not known */
};

static void add_unit(struct ck_recipe *recipe, struct ck_unit *unit)
{
    recipe->units = ck_resize(recipe->units, (recipe->unit_count + 1) * sizeof(struct ck_unit *));
    recipe->units[recipe->unit_count++] = unit;
    unit->users++;
}

void ck_recipe_add(struct ck_recipe *recipe, struct ck_program_facts *facts)
{
    struct ck_unit *unit = CK_NEW(struct ck_unit);
    unit->facts = facts;
    add_unit(recipe, unit);
}

/* A library's units are linked as if they had been given one by one. That changes which options
 * apply to them, if the library has its own or keeps those of the link away. */
static bool can_dissolve(const char *library, const char *link)
{
    bool takes_options = strstr(library, "-enable-link-options");
    return !strstr(library, "-cl-") && (takes_options || !strstr(link, "-cl-"));
}

void ck_recipe_link(struct ck_recipe *recipe, const struct ck_program *input)
{
    if (!input || !input->input_count ||
        (input->link_options && !can_dissolve(input->link_options, recipe->link_options))) {
        ck_recipe_add(recipe, NULL);
        return;
    }
    for (unsigned i = 0; i < input->input_count; i++)
        add_unit(recipe, input->inputs[i]);
}

struct ck_recipe ck_recipe_copy(const struct ck_recipe *recipe)
{
    struct ck_recipe copy = {.key = recipe->key};
    copy.link_options = recipe->link_options ? ck_copy_text(recipe->link_options) : NULL;
    for (unsigned i = 0; i < recipe->unit_count; i++)
        add_unit(&copy, recipe->units[i]);
    return copy;
}

void ck_recipe_clear(struct ck_recipe *recipe)
{
    for (unsigned i = 0; i < recipe->unit_count; i++) {
        struct ck_unit *unit = recipe->units[i];
        if (--unit->users > 0)
            continue;
        ck_program_facts_free(unit->facts);
        ck_free(unit);
    }
    ck_free(recipe->units);
    ck_free(recipe->link_options);
    *recipe = (struct ck_recipe){0};
}

/* The link's options with their terminator, or nothing; then a field for each unit. */
struct ck_row ck_recipe_save(struct ck_recipe *recipe)
{
    struct ck_row row = {0};
    const char *options = recipe->link_options;
    ck_row_add(&row, options, options ? strlen(options) + 1 : 0);
    bool is_whole = recipe->unit_count > 0;
    for (unsigned i = 0; i < recipe->unit_count; i++) {
        struct ck_row unit = {0};
        if (recipe->units[i]->facts)
            ck_save_inputs(recipe->units[i]->facts, &unit);
        is_whole &= unit.size > 0;
        ck_row_add(&row, unit.bytes, unit.size);
        ck_free(unit.bytes);
    }
    recipe->key = (struct ck_key){0};
    if (recipe->unit_count > 0)
        ck_key_add(&recipe->key, row.bytes, row.size);
    if (is_whole)
        return row;
    ck_free(row.bytes);
    return (struct ck_row){0};
}

struct ck_recipe ck_recipe_restore(struct ck_field saved)
{
    struct ck_recipe recipe = {0};
    ck_key_add(&recipe.key, saved.bytes, saved.size);
    struct ck_field options = ck_field_take(&saved);
    if (options.size)
        recipe.link_options = memcpy(ck_alloc(options.size + 1), options.bytes, options.size);
    bool is_whole = options.bytes && saved.size > 0;
    while (is_whole && saved.size > 0) {
        struct ck_program_facts *facts = ck_analyse_saved(ck_field_take(&saved));
        ck_recipe_add(&recipe, facts);
        is_whole = facts;
    }
    if (!is_whole)
        ck_recipe_clear(&recipe);
    return recipe;
}

static void put_in_force(struct ck_program *program)
{
    const struct ck_recipe *recipe = &program->recipe;
    bool agreed = recipe->unit_count > 0;
    for (unsigned i = 0; i < program->build_count; i++)
        agreed &= ck_keys_equal(program->builds[i].recipe, recipe->key);
    program->inputs = agreed ? recipe->units : NULL;
    program->input_count = agreed ? recipe->unit_count : 0;
    program->link_options = agreed ? recipe->link_options : NULL;
    program->facts = agreed && !recipe->link_options ? recipe->units[0]->facts : NULL;
}

/* Returns whether one of them had another recipe. */
static bool set_builds(struct ck_program *program, struct ck_devices devices, struct ck_key recipe)
{
    bool had_other = false;
    for (unsigned i = 0; i < devices.count; i++) {
        unsigned at = 0;
        while (at < program->build_count && program->builds[at].device != devices.at[i])
            at++;
        if (at == program->build_count)
            program->builds =
                ck_resize(program->builds, ++program->build_count * sizeof *program->builds);
        else
            had_other |= !ck_keys_equal(program->builds[at].recipe, recipe);
        program->builds[at] = (struct ck_device_build){devices.at[i], recipe};
    }
    put_in_force(program);
    return had_other;
}

bool ck_program_adopt(struct ck_program *program, struct ck_recipe *recipe,
                      struct ck_devices devices)
{
    ck_recipe_clear(&program->recipe);
    program->recipe = *recipe;
    *recipe = (struct ck_recipe){0};
    program->outdated = program->signatures;
    return set_builds(program, devices, program->recipe.key);
}

void ck_program_doubt(struct ck_program *program, struct ck_devices devices)
{
    set_builds(program, devices, (struct ck_key){0});
    program->outdated = program->signatures;
}

CK_LOCKED static void forget_source(struct ck_object *object)
{
    struct ck_program *program = (struct ck_program *)object;
    ck_free(program->source);
    program->source = NULL;
    ck_recipe_clear(&program->recipe);
    put_in_force(program);
}

CK_LOCKED static void finalise_program(struct ck_object *object)
{
    struct ck_program *program = (struct ck_program *)object;
    forget_source(object);
    ck_free(program->builds);
    while (program->signatures) {
        struct ck_signature *signature = program->signatures;
        program->signatures = signature->next;
        ck_signature_free(signature);
    }
}

const struct ck_class ck_program_class = {CK_KIND_PROGRAM, "program", sizeof(struct ck_program),
                                          forget_source, finalise_program};

bool ck_program_has_source(const struct ck_program *program)
{
    for (unsigned i = 0; i < program->input_count; i++) {
        if (!program->inputs[i]->facts)
            return false;
    }
    return program->input_count;
}
