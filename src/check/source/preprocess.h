/* The C preprocessor: directives in preprocess.c, #if in conditions.c, expansion in macros.c.
 *
 * Of the branches that an open question leaves possible, the first is shown and the others are
 * hidden. Hidden text gives no tokens, but casts doubt on all that it could change. */
#ifndef KF_PREPROCESS_H
#define KF_PREPROCESS_H

#include "check/source/inputs.h"

enum { KF_MOST_INCLUDES = 64, KF_MOST_GROUPS = 256 };

/* From #if to #endif. */
struct kf_group {
    enum { KF_SHOWN, KF_HIDDEN, KF_SKIPPED } mode;
    kf_doubt doubt;
    bool any_shown;
    bool closed; /* no later branch can be taken */
};

struct kf_reader {
    const struct kf_file *file;
    const char *at;
    bool in_line;
};

struct kf_preprocessor {
    struct kf_unit *unit;
    struct kf_inputs *inputs;
    struct kf_reader readers[KF_MOST_INCLUDES], *reader;
    struct kf_group groups[KF_MOST_GROUPS], *group;
    struct kf_once *once;
    struct kf_tokens pending;             /* a stack of what is read before the file goes on */
    struct kf_tokens scratch;             /* a stack of arguments and expansions being built */
    kf_doubt gap_doubt;                   /* something may be missing before the next token */
    kf_doubt lasting_doubt;               /* a missing file could have redefined anything */
    kf_doubt hidden_doubt;                /* of hidden text since the last token */
    long depth, file_depth, hidden_depth; /* of brackets: in the output, and before expansion */
    bool hidden_whole;                    /* the hidden text ends as a declaration does */
    bool in_condition;
    const struct kf_name *line_macro, *file_macro;
    struct kf_file driver_macros;
    struct kf_directive **last_directive;
};

/* Fills unit->tokens, with an end token last. False if the source is broken or too costly. */
bool kf_preprocess(struct kf_unit *unit, struct kf_inputs *inputs);

/* Of the last byte that was scanned. */
static inline uint32_t kf_position(const struct kf_reader *reader)
{
    const struct kf_file *file = reader->file;
    return file && file->position ? file->position + (uint32_t)(reader->at - file->text) - 1 : 0;
}

struct kf_token kf_next_in_file(struct kf_preprocessor *pp);
struct kf_token kf_next_expanded(struct kf_preprocessor *pp);

/* These read the rest of the directive's line. */
struct kf_macro *kf_read_macro(struct kf_preprocessor *pp);
void kf_expand_line(struct kf_preprocessor *pp); /* onto pp->scratch, with an end token last */

struct kf_truth {
    bool is_true; /* meaningless with a doubt */
    kf_doubt doubt;
};

struct kf_truth kf_read_condition(struct kf_preprocessor *pp);
struct kf_truth kf_is_defined(struct kf_unit *unit, struct kf_name *name);
/* Whether drivers are known to define macros with such names. */
bool kf_may_be_drivers(const struct kf_name *name);

#endif
