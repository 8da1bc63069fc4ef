/* Which notes are printed. By default there are a few, and a line for each type of object that was
 * never released. */
#ifndef CK_NOTES_H
#define CK_NOTES_H

#include "check/report/journal.h"

enum { CK_LEAKED_TYPES = 16 };

struct ck_notes_shown {
    unsigned failed_calls, others;
};

/* Whether to print a note by itself, after those that were. */
bool ck_wants_note(const struct ck_notes_shown *shown, const struct ck_record *note);
void ck_count_note(struct ck_notes_shown *shown, const struct ck_record *note);

struct ck_leaks {
    struct ck_leaked {
        char noun[32], place[256]; /* the second is where most were created */
        uint64_t count, count_there;
    } types[CK_LEAKED_TYPES];
};

/* Returns whether it is a leak, which its type's line now stands for. */
bool ck_fold_leak(struct ck_leaks *leaks, const struct ck_record *record, uint64_t count);
void ck_render_leaks(struct ck_text *text, const struct ck_leaks *leaks, bool colour);

#endif
