/* The suppressions file, which docs/reports.md describes. */
#ifndef CK_SUPPRESSIONS_H
#define CK_SUPPRESSIONS_H

#include "check/report/record.h"

#define CK_SUPPRESSIONS_HEAD "version: 1\n"

struct ck_suppressions {
    char *text; /* the file as it was read */
    char *cut;  /* a copy, which the patterns point into */
    struct ck_condition *conditions;
    size_t count;
};

/* On failure nothing is suppressed, and `problem` gets a line that names the file and the line. */
bool ck_suppressions_load(struct ck_suppressions *suppressions, const char *path,
                          struct ck_text *problem);
void ck_suppressions_free(struct ck_suppressions *suppressions);

bool ck_suppressions_match(const struct ck_suppressions *suppressions,
                           const struct ck_record *record);

/* A block that matches the record, and still does after the program is edited or moved. */
void ck_suppression_for(struct ck_text *block, const struct ck_record *record, bool names_kernels);

#endif
