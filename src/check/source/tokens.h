/* Tokens, and the unit that owns them: one reading of a program's source.
 *
 * Some preprocessor conditions are questions that only the driver can answer. A unit is read under
 * a list of assumed answers. Whatever depends on a question that is still open carries a doubt: the
 * number of that question, or KF_LOST where no answer would help. */
#ifndef KF_TOKENS_H
#define KF_TOKENS_H

#include "check/source/pool.h"

#include <uthash.h>

typedef uint8_t kf_doubt;
enum { KF_LOST = UINT8_MAX };

/* A punctuator of one character is that character. */
enum kf_code {
    KF_END,
    KF_NUMBER = 256,
    KF_CHARACTER,
    KF_STRING,
    KF_ARROW,
    KF_INCREMENT,
    KF_DECREMENT,
    KF_SHIFT_LEFT,
    KF_SHIFT_RIGHT,
    KF_AT_MOST,
    KF_AT_LEAST,
    KF_EQUAL,
    KF_UNEQUAL,
    KF_AND,
    KF_OR,
    KF_UPDATE, /* += and its like */
    KF_PASTE,
    KF_ELLIPSIS,

    KF_WORD, /* keywords follow */
    KF_IF,
    KF_ELSE,
    KF_FOR,
    KF_WHILE,
    KF_DO,
    KF_SWITCH,
    KF_CASE,
    KF_DEFAULT,
    KF_BREAK,
    KF_CONTINUE,
    KF_RETURN,
    KF_GOTO,
    KF_ASM,
    KF_SIZEOF,
    KF_MEASURE, /* other operators that do not evaluate their operand */

    KF_TYPEDEF, /* what can start a declaration follows */
    KF_KERNEL,
    KF_IGNORED,
    KF_STATIC,
    KF_ATTRIBUTE,
    KF_CONST,
    KF_VOLATILE,
    KF_GLOBAL,
    KF_CONSTANT,
    KF_LOCAL,
    KF_READ_ONLY,
    KF_WRITE_ONLY,
    KF_READ_WRITE,
    KF_SIGNED,
    KF_UNSIGNED,
    KF_STRUCT,
    KF_UNION,
    KF_ENUM,
    KF_TYPEOF,
};

/* Each spelling exists once in a unit, with all that it stands for. */
struct kf_name {
    const char *text;
    int code;
    struct kf_macro *macro;
    struct kf_symbol *symbol, *tag;
    const struct kf_builtin *builtin; /* once it has been called */
    kf_doubt macro_doubt;
    kf_doubt symbol_doubt; /* text that was left out may declare it */
    bool macro_settled;    /* the source or the options define or undefine it */
    bool expanding;
    bool in_output;
    bool looked_up;  /* among the built-in types and constants */
    bool is_unread;  /* it stands in a declaration that was not understood */
    bool is_drivers; /* its macro is one of the driver's */
    enum { KF_NOT_ASKED, KF_ASKED_IF_DEFINED, KF_ASKED_FOR_VALUE } asked; /* in an exact reading */
    UT_hash_handle hh;
};

struct kf_token {
    struct kf_name *name; /* NULL at the end */
    uint16_t parameter;   /* in a macro's body: its number, from 1 */
    kf_doubt doubt;
    bool after_space;
    bool painted;    /* it named a macro within that macro, and is never expanded */
    bool ends_macro; /* a marker: the expansion of `name` ends here */
    /* Positions, or 0: where it or its outermost macro stands, and where a macro spells it. */
    uint32_t used, spelled;
};

/* A line that the driver must still see: a #pragma, or the #undef of one of its macros. */
struct kf_directive {
    size_t before; /* the index of a token */
    const char *text;
    struct kf_directive *next;
};

/* What a #line says of the lines after it. */
struct kf_line_mark {
    uint32_t position;
    unsigned number;
    const char *file; /* or NULL */
    struct kf_line_mark *earlier;
};

struct kf_tokens {
    struct kf_token *at;
    size_t count, capacity;
};

struct kf_answer {
    uint64_t question;
    bool yes;
    const struct kf_answer *next;
};

struct kf_unit {
    struct kf_pool pool;
    struct kf_name *names, *punctuators[128];
    struct kf_tokens tokens;
    const struct kf_answer *answers;
    uint64_t questions[KF_LOST]; /* by doubt */
    kf_doubt last_question;
    kf_doubt unnamed_doubt; /* text that was left out may declare names made by macros */
    bool rejected;          /* it reaches #error */
    bool packs;             /* #pragma pack is used, so layouts are not known */
    struct kf_line_mark *line_marks;
    struct kf_declarator *declarators; /* of functions, the last first */

    /* An exact reading starts from these directives, which say what is known of one driver's
     * macros. It takes any other name for undefined, and marks it as asked. */
    const char *driver_macros;
    struct kf_directive *directives;
    bool is_inexact; /* a condition could not be evaluated */
};

static inline int kf_code(struct kf_token token)
{
    return token.name ? token.name->code : KF_END;
}

/* Keeps one doubt. Another one shows once that is answered. */
static inline void kf_add_doubt(kf_doubt *doubt, kf_doubt more)
{
    if (!*doubt)
        *doubt = more;
}

void kf_unit_init(struct kf_unit *unit);
void kf_unit_free(struct kf_unit *unit);
struct kf_name *kf_name(struct kf_unit *unit, const char *text);
struct kf_name *kf_find_name(struct kf_unit *unit, const char *text, size_t length);
void kf_append(struct kf_unit *unit, struct kf_tokens *tokens, struct kf_token token);

/* These advance through terminated text whose line splices are gone, and stop at a line's end. */
void kf_skip_space(const char **text);
void kf_skip_line(const char **text);
struct kf_token kf_scan(struct kf_unit *unit, const char **text);

/* Whether `word` is among the space-separated `words`. One that ends in * is a prefix. */
bool kf_listed(const char *word, const char *words);

#endif
