#include "check/report/notes.h"

#include "check/report/options.h"
#include "check/report/render.h"

#include <inttypes.h>
#include <string.h>

enum { FEW_NOTES = 5, FEW_FAILED_CALLS = 3 };

bool ck_wants_note(const struct ck_notes_shown *shown, const struct ck_record *note)
{
    if (ck_options.notes != CK_FEW_NOTES)
        return ck_options.notes == CK_ALL_NOTES;
    if (note->rule == CK_CALL_FAILED)
        return shown->failed_calls < FEW_FAILED_CALLS;
    return !*note->leaked && shown->others < FEW_NOTES;
}

void ck_count_note(struct ck_notes_shown *shown, const struct ck_record *note)
{
    if (note->severity == CK_NOTE && !*note->leaked)
        ++*(note->rule == CK_CALL_FAILED ? &shown->failed_calls : &shown->others);
}

bool ck_fold_leak(struct ck_leaks *leaks, const struct ck_record *record, uint64_t count)
{
    struct ck_leaked *type = leaks->types;
    while (type < leaks->types + CK_LEAKED_TYPES && type->count &&
           strcmp(type->noun, record->leaked) != 0)
        type++;
    if (ck_options.notes != CK_FEW_NOTES || !*record->leaked ||
        type == leaks->types + CK_LEAKED_TYPES)
        return false;
    struct ck_text text = CK_TEXT_IN(type->noun);
    ck_text_print(&text, "%s", record->leaked);
    type->count += count;
    if (count > type->count_there) {
        type->count_there = count;
        text = CK_TEXT_IN(type->place);
        ck_render_location(&text, record->site_count ? ck_culprit(record->sites) : NULL);
    }
    return true;
}

void ck_render_leaks(struct ck_text *text, const struct ck_leaks *leaks, bool colour)
{
    for (const struct ck_leaked *type = leaks->types;
         type < leaks->types + CK_LEAKED_TYPES && type->count; type++) {
        ck_render_heading(text, CK_OBJECT_LEAKED, CK_NOTE, colour);
        ck_text_print(text, "%" PRIu64 " %s%s never released, ", type->count, type->noun,
                      type->count == 1 ? " was" : "s were");
        if (type->count_there < type->count)
            ck_text_print(text, "%" PRIu64 " of them ", type->count_there);
        ck_text_print(text, "created at %s\n", type->place);
    }
}
