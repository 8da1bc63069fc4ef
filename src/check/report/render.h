/* Findings and the closing line as text, for the layer and the launcher alike. */
#ifndef CK_RENDER_H
#define CK_RENDER_H

#include "check/report/journal.h"

/* The most that a finding takes. */
enum { CK_RENDERED_BYTES = 1 << 19 };

void ck_render_record(struct ck_text *text, const struct ck_record *record, bool colour);
/* "error[rule]: " */
void ck_render_heading(struct ck_text *text, enum ck_rule rule, enum ck_severity severity,
                       bool colour);
/* "app.c:41". The place may be NULL. */
void ck_render_location(struct ck_text *text, const struct ck_place *place);
/* The fix, with the places that it refers to. */
void ck_render_fix(struct ck_text *text, const struct ck_record *record);

struct ck_limit_row {
    enum ck_limit bit;
    const char *id, *sentence;
};

/* Ends with a row of zeros. */
extern const struct ck_limit_row ck_limits[];

struct ck_unchecked_row {
    const char *id, *cause;
};

/* A reason with a count above 0 is a limit too. */
extern const struct ck_unchecked_row ck_unchecked_rows[CK_UNCHECKED_REASONS];

void ck_render_closing_line(struct ck_text *text, const struct ck_totals *totals, bool colour);

#endif
