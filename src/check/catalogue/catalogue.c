#include "check/catalogue/catalogue.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_ID = 63 };

const struct ck_rule_entry ck_catalogue[CK_RULE_COUNT] = {
#include "check/catalogue/advice.def"
#include "check/catalogue/arguments.def"
#include "check/catalogue/calls.def"
#include "check/catalogue/extensions.def"
#include "check/catalogue/host_pointers.def"
#include "check/catalogue/kernels.def"
#include "check/catalogue/lifetimes.def"
#include "check/catalogue/maps.def"
#include "check/catalogue/queues.def"
#include "check/catalogue/svm.def"
#include "check/catalogue/transfers.def"
};

static size_t edit_distance(const char *typed, const char *id)
{
    size_t size = fy_min(strlen(id), LONGEST_ID);
    size_t row[LONGEST_ID + 1];
    for (size_t i = 0; i <= size; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= size; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) != id[i - 1]);
            diagonal = row[i];
            row[i] = fy_min(replaced, fy_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[size];
}

const struct ck_rule_entry *ck_catalogue_nearest(const char *id)
{
    const struct ck_rule_entry *nearest = NULL;
    size_t least = strlen(id) / 3 + 1;
    for (size_t i = 0; i < CK_RULE_COUNT; i++) {
        size_t distance = edit_distance(id, ck_catalogue[i].id);
        if (distance < least) {
            least = distance;
            nearest = &ck_catalogue[i];
        }
    }
    return nearest;
}
