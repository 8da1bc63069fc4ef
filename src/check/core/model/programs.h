/* Programs, and the source that their code was made from.
 *
 * A unit is one source as it was compiled. A recipe is the units of a program and how they were
 * linked. A program has source only while each device's code is known to come from one recipe,
 * since a checked twin that is built from another would run in place of the right kernel. */
#ifndef CK_PROGRAMS_H
#define CK_PROGRAMS_H

#include "check/core/model/objects.h"
#include "check/core/support/fields.h"
#include "check/core/support/key.h"
#include "check/source/facts.h"

/* Shared with the programs that it is linked into, whatever becomes of its own. */
struct ck_unit {
    struct ck_program_facts *facts; /* NULL if its source is not known */
    _Atomic unsigned users;
};

/* All zero is one that is not known. */
struct ck_recipe {
    struct ck_unit **units;
    unsigned unit_count;
    char *link_options; /* NULL if it was not linked */
    struct ck_key key;  /* equal for equal recipes */
};

struct ck_program {
    struct ck_object object;
    char *source;
    size_t source_length;

    /* The recipe in force; all zero without source. What these point to stays while the program has
     * a kernel. */
    struct ck_program_facts *facts; /* of its one unit, unless it was linked */
    struct ck_unit **inputs;
    unsigned input_count;
    const char *link_options;

    struct ck_recipe recipe; /* the latest */
    struct ck_device_build *builds;
    unsigned build_count;
    struct ck_signature *signatures;
    struct ck_signature *outdated; /* the first of those that belong to earlier builds */
};

struct ck_devices {
    const void *const *at;
    unsigned count;
};

extern const struct ck_class ck_program_class;

/* Whether that of every unit is known. */
bool ck_program_has_source(const struct ck_program *program);

/* Takes over `facts`, which may be NULL. */
void ck_recipe_add(struct ck_recipe *recipe, struct ck_program_facts *facts);
/* Adds what a program gives to a link with these options. It may be NULL. */
CK_LOCKED void ck_recipe_link(struct ck_recipe *recipe, const struct ck_program *input);
/* A recipe with the same units. */
struct ck_recipe ck_recipe_copy(const struct ck_recipe *recipe);
void ck_recipe_clear(struct ck_recipe *recipe);

/* Each sets the key. The first also gives the bytes, for ck_free, from which the second makes it
 * again. Neither gives anything unless the source of every unit is known. */
struct ck_row ck_recipe_save(struct ck_recipe *recipe);
struct ck_recipe ck_recipe_restore(struct ck_field saved);

/* The devices' code is about to be made from `recipe`, which is cleared. Returns whether some of
 * it may so far have come from another, and would remain if the driver refused. */
CK_LOCKED bool ck_program_adopt(struct ck_program *program, struct ck_recipe *recipe,
                                struct ck_devices devices);
/* It is no longer known what the devices' code was made from. */
CK_LOCKED void ck_program_doubt(struct ck_program *program, struct ck_devices devices);

#endif
