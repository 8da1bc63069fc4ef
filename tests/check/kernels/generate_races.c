/* Prints a random kernel for launch_forms.c, the same for the same seed.
 *
 *   generate_races SEED
 *
 * The kernel has rounds with barriers between them, and each form has some accesses in each. A
 * model that compares every byte of every work-item lets an access in only if it is legal. With
 * `slip`, a form has one more that races or reads unset bytes, or part of a group misses a barrier.
 */
#include "random.h"

#include <stdbool.h>
#include <string.h>

enum { FORMS = 12, ROUNDS = 4, GROUPS = 2, GROUP = 8, ITEMS = GROUPS * GROUP, BYTES = 128 };
enum { LEGAL_ACCESSES = 7, MOST_TRIES = 400 };
enum { IN_LOCAL = 1, IN_GLOBAL = 2 };
enum kind { READ, WRITE, ATOMIC };

static const struct object {
    const char *name, *space;
    int fence;
    bool starts_set;
} objects[] = {{"a", "global", IN_GLOBAL, true},
               {"fresh", "global", IN_GLOBAL},
               {"l", "local", IN_LOCAL},
               {"tile", "local", IN_LOCAL}};

static const struct shape {
    const char *type, *lanes, *scalar;
    int bytes;
    unsigned selected; /* a bit for each byte */
} shapes[] = {{"word", "", "", 4, 0xf},          {"byte", "", "", 1, 0x1},
              {"pair", "", ".y", 8, 0xff},       {"quad", ".zx", ".x", 16, 0x0f0f},
              {"quad", ".hi.y", "", 16, 0xf000}, {"bytes", ".odd", ".x", 4, 0xa}};

struct access {
    const struct object *object;
    const struct shape *shape;
    enum kind kind;
    int round, factor, addend, only_below;
    bool by_global_id, is_planted;
    const char *mark;
};

static struct form {
    struct access accesses[LEGAL_ACCESSES + 1];
    int count;
} forms[FORMS];

static int fences[ROUNDS]; /* of the barrier after each */

static bool touches(const struct access *a, int item, int byte)
{
    int id = a->by_global_id ? item : item % GROUP;
    int begin = (id * a->factor + a->addend) % (BYTES / a->shape->bytes) * a->shape->bytes;
    return item % GROUP < a->only_below && byte >= begin && byte < begin + a->shape->bytes &&
           a->shape->selected >> (byte - begin) & 1;
}

static bool is_fenced(const struct access *a, const struct access *b)
{
    for (int round = a->round; round < b->round; round++) {
        if (fences[round] & a->object->fence)
            return true;
    }
    return false;
}

static bool races(const struct access *a, const struct access *b)
{
    if (a->object != b->object || (a->kind == b->kind && a->kind != WRITE))
        return false;
    bool is_ordered = is_fenced(a, b) || is_fenced(b, a);
    for (int n = 0; n < ITEMS * ITEMS * BYTES; n++) {
        int one = n % ITEMS;
        int other = n / ITEMS % ITEMS;
        int byte = n / ITEMS / ITEMS;
        bool may_meet = one / GROUP == other / GROUP ? one != other && !is_ordered
                                                     : a->object->fence == IN_GLOBAL;
        if (may_meet && touches(a, one, byte) && touches(b, other, byte))
            return true;
    }
    return false;
}

/* With no race, a write that comes earlier in the source also runs earlier. */
static bool is_set(const struct form *f, const struct access *read, int item, int byte)
{
    for (const struct access *a = f->accesses; a < f->accesses + f->count; a++) {
        for (int writer = 0; a->object == read->object && writer < ITEMS; writer++) {
            if (a->kind == WRITE && a->round <= read->round && writer / GROUP == item / GROUP &&
                touches(a, writer, byte))
                return true;
        }
    }
    return read->object->starts_set;
}

enum contents { ALL_SET, PARTLY_SET, NONE_SET_FOR_ONE };

static enum contents contents_for(const struct form *f, const struct access *a)
{
    enum contents worst = ALL_SET;
    for (int item = 0; a->kind != WRITE && item < ITEMS; item++) {
        int set = 0;
        int unset = 0;
        for (int byte = 0; byte < BYTES; byte++) {
            if (touches(a, item, byte))
                ++*(is_set(f, a, item, byte) ? &set : &unset);
        }
        if (unset && !set)
            return NONE_SET_FOR_ONE;
        worst = unset ? PARTLY_SET : worst;
    }
    return worst;
}

static struct access draw(const struct form *f)
{
    const struct access *model = f->count && below(4) ? &f->accesses[below(f->count)] : NULL;
    struct access a = {model ? model->object : &objects[below(COUNT(objects))],
                       model && below(2) ? model->shape : &shapes[below(COUNT(shapes))],
                       (enum kind)below(3),
                       .round = below(ROUNDS),
                       .factor = below(4) ? 1 : below(4),
                       .addend = below(2) ? 0 : below(GROUP),
                       .only_below = below(3) ? GROUP : 1 + below(GROUP),
                       .mark = ""};
    a.by_global_id = a.object->fence == IN_GLOBAL && below(8);
    a.shape = a.kind == ATOMIC ? shapes : a.shape;
    return a;
}

/* Returns whether it is of the kind wanted, and marks the lines that a finding must name. */
static bool judge(struct form *f, struct access *a, bool wants_unset)
{
    struct access *partner = races(a, a) ? a : NULL;
    int partners = partner != NULL;
    for (struct access *other = f->accesses; other < f->accesses + f->count; other++) {
        if (races(a, other)) {
            partner = other;
            partners++;
        }
    }
    enum contents contents = contents_for(f, a);
    if (!a->is_planted)
        return !partners && contents == ALL_SET;
    if (wants_unset ? partners || contents != NONE_SET_FOR_ONE || a->kind != READ
                    : partners != 1 || contents != ALL_SET)
        return false;
    if (wants_unset)
        a->mark = " // BUG kernel-uninitialised";
    else
        a->mark = partner->mark = a->object->fence == IN_LOCAL ? " // BUG kernel-local-race"
                                                               : " // BUG kernel-global-race";
    return true;
}

static void add_access(struct form *f, bool is_planted)
{
    bool wants_unset = !below(3);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct access a = draw(f);
        a.is_planted = is_planted;
        if (judge(f, &a, wants_unset)) {
            f->accesses[f->count++] = a;
            return;
        }
    }
}

static void print_access(int form, const struct access *a)
{
    char place[128];
    snprintf(place, sizeof place, "((%s %s *)%s)[(%s * %d + %d) %% %d]%s", a->object->space,
             a->shape->type, a->object->name, a->by_global_id ? "g" : "i", a->factor, a->addend,
             BYTES / a->shape->bytes, a->shape->lanes);
    printf("    if (form == %d && %si < %d) ", form, a->is_planted ? "slip && " : "",
           a->only_below);
    if (a->kind == READ)
        printf("sum = sum * 31 + (+%s)%s;", place, a->shape->scalar);
    else if (a->kind == WRITE)
        printf("%s = g + %d;", place, ITEMS * (int)(a - forms[form].accesses));
    else
        printf("atomic_add(&%s, g);", place);
    puts(a->mark);
}

/* The last form takes part of a group past the barrier of one round. */
static void print_barrier(int round, bool is_planted)
{
    static const char *const flags[] = {"0", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE",
                                        "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"};
    static const char *const ways[] = {
        "if (i < %s) barrier(%s);", "for (int n = i; n < %s; n += 8) barrier(%s);",
        "if (i >= %s) return; barrier(%s);", "do { if (i >= %s) break; barrier(%s); } while (0);",
        "for (int n = 0; n < 2; n++) { if (i + n >= 1 + %s) continue; barrier(%s); }"};
    printf("    ");
    if (is_planted || (round == 1 && below(2)))
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        printf(ways[below(COUNT(ways))], is_planted ? "8 - 3 * strays" : "8", flags[fences[round]]);
    else
        printf("barrier(%s);", flags[fences[round]]);
    puts(is_planted ? " // BUG kernel-barrier-divergence" : "");
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    for (int round = 0; round < ROUNDS; round++)
        fences[round] = below(4) ? 1 + below(3) : 0;
    for (struct form *f = forms; f < forms + FORMS; f++) {
        for (int i = 0; i <= LEGAL_ACCESSES; i++)
            add_access(f, i == LEGAL_ACCESSES);
    }
    printf("// GROUPS %d\n// FORMS %d\n", GROUPS, FORMS + 1);
    puts("#define ALIASED __attribute__((may_alias))\n"
         "typedef uchar ALIASED byte;\ntypedef uchar4 ALIASED bytes;\ntypedef uint ALIASED word;\n"
         "typedef uint2 ALIASED pair;\ntypedef uint4 ALIASED quad;\n"
         "kernel void k(int form, int slip, global uint *out, global quad *a, global quad *fresh,\n"
         "              local quad *l)\n"
         "{\n"
         "    local quad tile[8];");
    printf("    int i = get_local_id(0), g = get_global_id(0), strays = slip && form == %d;\n"
           "    uint sum = 0;\n",
           FORMS);
    int planted = below(ROUNDS - 1);
    for (int round = 0; round < ROUNDS; round++) {
        for (int n = 0; n < FORMS * (LEGAL_ACCESSES + 1); n++) {
            const struct form *f = &forms[n / (LEGAL_ACCESSES + 1)];
            const struct access *a = &f->accesses[n % (LEGAL_ACCESSES + 1)];
            if (a->object && a->round == round)
                print_access((int)(f - forms), a);
        }
        if (round < ROUNDS - 1)
            print_barrier(round, round == planted);
    }
    puts("    out[g] = sum;\n}");
    return 0;
}
