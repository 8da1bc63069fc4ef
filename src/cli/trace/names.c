/* Texts of the program's, made harmless once. */
#include "cli/trace/run.h"

#include "check/report/text.h"

#include <jansson.h>
#include <stdlib.h>

static const char *const function_names[TR_FUNCTIONS] = {
#define STATUS(type, name, parameters, arguments) #name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
};

const char *function_name(const struct tr_call *call)
{
    return function_names[call->function];
}

char *quote(const char *foreign)
{
    json_t *string = json_string(CK_HARMLESS(foreign));
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    char *copy = ck_copy_text(quoted ? quoted : "\"\"");
    free(quoted);
    return copy;
}

struct name *name_in(struct name **table, const char *text)
{
    const char *harmless = CK_HARMLESS(text);
    struct name *name;
    HASH_FIND_STR(*table, harmless, name);
    if (name)
        return name;
    name = ck_copy(&(struct name){ck_copy_text(harmless), quote(harmless)}, sizeof *name);
    HASH_ADD_STR(*table, text, name);
    return name;
}

void names_free(struct name **table)
{
    struct name *name = *table;
    HASH_CLEAR(hh, *table);
    for (struct name *next; name; name = next) {
        next = name->hh.next;
        ck_free(name->text);
        ck_free(name->quoted);
        ck_free(name);
    }
}
