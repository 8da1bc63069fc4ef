/* Prints a random kernel for launch_forms.c, the same for the same seed.
 *
 *   generate_forms SEED
 *
 * Each form takes an object, carries a pointer to it along a random route, and accesses it at its
 * first or its last bytes. In three forms of four, `slip` takes that access over the edge. A
 * work-item keeps to an eighth of each object, so a legal run has no race. */
#include "random.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

enum { FORMS = 24, ITEMS = 8, LONGEST_ROUTE = 4, TEXT = 512 };

static const struct object {
    const char *name, *space;
    const char *sibling; /* another object in that space */
    int bytes;
} objects[] = {
    {"a", "global", "b", 256},          {"b", "global", "a", 256},
    {"sub_buffer", "global", "a", 256}, {"c", "constant", "table", 256},
    {"table", "constant", "c", 128},    {"l", "local", "tile", 256},
    {"tile", "local", "l", 128},        {"own", "private", "spare", 128},
};

static const struct type {
    const char *name;
    const char *part; /* selects a scalar from it */
    int bytes;
    bool is_scalar;
} types[] = {
    {"uchar", "", 1, true}, {"ushort", "", 2, true}, {"uint", "", 4, true},
    {"uint", "", 4, true},  {"uchar4", ".z", 4},     {"uint2", ".y", 8},
    {"uint4", ".hi.x", 16}, {"pair", ".second", 8},  {"pair", ".first[1]", 8},
};

struct form {
    int number;
    const struct object *object;
    const struct type *type;
    char pointer_type[64];
    char pointer[TEXT]; /* an expression */
    int offset;         /* of that pointer in its object, in elements */
    bool is_planted;
};

static FILE *helpers, *body;

/* The arguments may include the text itself. */
__attribute__((format(printf, 2, 3))) static void set(char text[TEXT], const char *format, ...)
{
    char result[TEXT];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is, on the line above */
    if (vsnprintf(result, TEXT, format, arguments) >= TEXT)
        abort();
    va_end(arguments);
    memcpy(text, result, TEXT);
}

static bool is_in(const struct form *f, const char *space)
{
    return strcmp(f->object->space, space) == 0;
}

/* Moves the pointer into a new variable, by way of some statements. */
static void carry_in_variable(struct form *f, int step, int by)
{
    const char *type = f->pointer_type;
    char name[TEXT];
    set(name, "p%d", step);
    switch (below(is_in(f, "global") ? 7 : 4)) {
    case 0:
        fprintf(body, "        %s%s = %s + %d;\n", type, name, f->pointer, by);
        break;
    case 1:
        fprintf(body, "        %s%s;\n        %s = %s, %s += %d;\n", type, name, name, f->pointer,
                name, by);
        break;
    case 2:
        fprintf(body, "        %s%s = %s;\n        for (int n = 0; n < %d; n++) %s++;\n", type,
                name, f->pointer, by, name);
        break;
    case 3:
        fprintf(body, "        %s%s = (%s)%s;\n        if (i < 8) %s = %s + %d;\n", type, name,
                type, f->object->sibling, name, f->pointer, by);
        break;
    case 4:
        fprintf(body, "        size_t %s = (size_t)(%s + %d);\n", name, f->pointer, by);
        set(name, "((%s)%s)", type, name);
        break;
    case 5:
        fprintf(body, "        struct { int n; %sp; } %s = {0, %s + %d};\n", type, name, f->pointer,
                by);
        set(name, "%s.p", name);
        break;
    default:
        fprintf(body, "        %s%s[2] = {0, %s + %d};\n", type, name, f->pointer, by);
        set(name, "%s[i < 8]", name);
    }
    set(f->pointer, "%s", name);
}

/* The pointer stays inside its object: all steps together move it by at most 4 of 8 elements. */
static void carry(struct form *f, int step)
{
    const char *type = f->pointer_type;
    int by = below(2);
    f->offset += by;
    switch (below(9)) {
    case 0:
        set(f->pointer, "(%d + %s)", by, f->pointer);
        break;
    case 1:
        set(f->pointer, "(&%s[%d])", f->pointer, by);
        break;
    case 2:
        set(f->pointer, "((%s)((%s char *)%s + %d))", type, f->object->space, f->pointer,
            by * f->type->bytes);
        break;
    case 3:
        set(f->pointer, "(i > 7 ? (%s)%s : %s + %d)", type, f->object->sibling, f->pointer, by);
        break;
    case 4:
        fprintf(helpers, "%smove_%d_%d(%sp, int n) { return p + n; }\n", type, f->number, step,
                type);
        set(f->pointer, "move_%d_%d(%s, %d)", f->number, step, f->pointer, by);
        break;
    default:
        carry_in_variable(f, step, by);
    }
}

/* Sets `text` to an expression that accesses `width` elements at p + n, and has a scalar value. */
static void spell_access(char text[TEXT], const struct form *f, int width, const char *p,
                         const char *n)
{
    bool writes = !is_in(f, "constant") && below(2);
    bool is_shared = is_in(f, "global") || is_in(f, "local");
    if (width > 1 && writes) {
        set(text, "(vstore%d((%s%d)9, 0, %s + %s), 1)", width, f->type->name, width, p, n);
    } else if (width > 1) {
        set(text, "vload%d(0, &%s[%s]).s0", width, p, n);
    } else if (is_shared && !strcmp(f->type->name, "uint") && below(2)) {
        set(text, "atomic_%s(%s + %s, 5u)", below(2) ? "add" : "xor", p, n);
    } else {
        int spelling = below(4);
        if (spelling == 0)
            set(text, "(*(%s + %s))%s", p, n, f->type->part);
        else if (spelling == 1 && !strcmp(f->type->name, "pair"))
            set(text, "(%s + %s)->%s", p, n, f->type->part + 1);
        else if (spelling == 1)
            set(text, "%s[%s]%s", n, p, f->type->part);
        else
            set(text, "%s[%s]%s", p, n, f->type->part);
        static const char *const changes[] = {" = 7", " += 3", " ^= 1", "++"};
        if (writes)
            set(text, "(%s%s)", text, changes[below(COUNT(changes))]);
    }
}

static void spell_index(char text[TEXT], const struct form *f, int width)
{
    int share = f->object->bytes / f->type->bytes / ITEMS;
    bool at_end = below(3);
    set(text, "(i * %d + %d - %d", share, at_end ? share - width : 0, f->offset);
    if (f->is_planted)
        set(text, "%s %c slip * %d", text, at_end ? '+' : '-', below(4) ? 1 : 1 + below(3));
    set(text, below(4) ? "%s)" : "((long)%s))", text);
}

/* The access is in the kernel, in a macro, or in a helper that is one or two calls away. */
static void place_access(const struct form *f)
{
    const char *bug = f->is_planted ? " // BUG" : "";
    const char *call = f->is_planted ? " // CALL" : "";
    int width = f->type->is_scalar && !below(3) ? 2 + below(3) : 1;
    int place = below(5);
    char index[TEXT];
    char access[TEXT];
    spell_index(index, f, width);
    if (place < 2) {
        spell_access(access, f, width, f->pointer, index);
        fprintf(body, "        sum += %s;%s\n", access, bug);
        return;
    }
    spell_access(access, f, width, "p", "n");
    if (place == 2)
        fprintf(helpers, "#define touch_%d(p, n) %s%s\n", f->number, access, bug);
    else
        fprintf(helpers, "uint %s_%d(%sp, long n)\n{\n    return %s;%s\n}\n",
                place == 3 ? "touch" : "inner", f->number, f->pointer_type, access, bug);
    if (place == 4)
        fprintf(helpers, "uint touch_%d(%sp, int n) { return inner_%d(p + 1, n - 1); }%s\n",
                f->number, f->pointer_type, f->number, call);
    fprintf(body, "        sum += touch_%d(%s, %s);%s\n", f->number, f->pointer, index, call);
}

static void generate_form(int number)
{
    struct form f = {.number = number};
    f.object = &objects[below(COUNT(objects))];
    f.type = &types[below(COUNT(types))];
    f.is_planted = below(4);
    snprintf(f.pointer_type, sizeof f.pointer_type, "%s %s *", f.object->space, f.type->name);
    set(f.pointer, "((%s)%s)", f.pointer_type, f.object->name);
    fprintf(body, "    if (!form--) {%s\n", f.is_planted ? "" : " // LEGAL");
    for (int step = below(LONGEST_ROUTE + 1); step > 0; step--)
        carry(&f, step);
    place_access(&f);
    fputs("    }\n", body);
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    char *forms;
    size_t length;
    helpers = stdout;
    body = open_memstream(&forms, &length);
    /* Forms access these words through other types. */
    puts("#define ALIGNED __attribute__((aligned(16)))\n"
         "typedef uint __attribute__((may_alias)) word;\n"
         "typedef struct { ushort first[2]; uint second; } pair;\n"
         "constant word table[32] ALIGNED = {2, 3, 5, 7, 11, [28] = 13, 17, 19, 23};");
    for (int number = 0; number < FORMS; number++)
        generate_form(number);
    fclose(body);
    printf(
        "kernel void k(int form, int slip, global uint *out, global word *a, global word *b,\n"
        "              global uint *sub_buffer, constant uint4 *c, local uint4 *l)\n"
        "{\n"
        "    local word tile[32] ALIGNED;\n"
        "    word own[32] ALIGNED, spare[4] ALIGNED, sum = 0;\n"
        "    int i = get_global_id(0);\n"
        "    local word *mine = (local word *)l + 8 * i;\n"
        "    for (int n = 0; n < 32; n++)\n"
        "        own[n] = a[8 * i] + n;\n"
        "    for (int n = 0; n < 4; n++)\n"
        "        mine[n] = mine[4 + n] = tile[4 * i + n] = b[8 * i + n];\n"
        "%s"
        "    for (int n = 0; n < 4; n++)\n"
        "        sum = sum * 31 + own[4 * i + n] + tile[4 * i + n] + mine[n] + 3 * mine[4 + n];\n"
        "    out[i] = sum;\n"
        "}\n",
        forms);
    free(forms);
    return 0;
}
