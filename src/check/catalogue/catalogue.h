/* What each rule means. One table gives the ids, `clferry explain`, SARIF's rules and the manual.
 */
#ifndef CK_CATALOGUE_H
#define CK_CATALOGUE_H

#include "check/catalogue/ids.h"

struct ck_rule_entry {
    const char *id;
    const char *summary; /* one line: what the program did */
    const char *rule;
    const char *drivers; /* why it works on one and fails on another */
    const char *section; /* of the OpenCL API specification, unless it names another */
    const char *wrong, *right;
};

extern const struct ck_rule_entry ck_catalogue[CK_RULE_COUNT];

/* A clause that names the call of the library which keeps to the rule, or NULL. */
const char *ck_library_remedy(const struct ck_rule_entry *rule);

/* The rule whose id is a few typing mistakes away, or NULL. */
const struct ck_rule_entry *ck_catalogue_nearest(const char *id);

#endif
