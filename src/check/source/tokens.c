#include "check/source/tokens.h"

#include <string.h>

enum { MOST_TOKENS = 4 << 20, LONGEST_WORD = 1024 };

static const struct {
    int code;
    const char *spellings;
} fixed_names[] = {
    {KF_ARROW, "->"},
    {KF_INCREMENT, "++"},
    {KF_DECREMENT, "--"},
    {KF_SHIFT_LEFT, "<<"},
    {KF_SHIFT_RIGHT, ">>"},
    {KF_AT_MOST, "<="},
    {KF_AT_LEAST, ">="},
    {KF_EQUAL, "=="},
    {KF_UNEQUAL, "!="},
    {KF_AND, "&&"},
    {KF_OR, "||"},
    {KF_UPDATE, "+= -= *= /= %= &= |= ^= <<= >>="},
    {KF_PASTE, "##"},
    {KF_ELLIPSIS, "..."},
    {KF_IF, "if"},
    {KF_ELSE, "else"},
    {KF_FOR, "for"},
    {KF_WHILE, "while"},
    {KF_DO, "do"},
    {KF_SWITCH, "switch"},
    {KF_CASE, "case"},
    {KF_DEFAULT, "default"},
    {KF_BREAK, "break"},
    {KF_CONTINUE, "continue"},
    {KF_RETURN, "return"},
    {KF_GOTO, "goto"},
    {KF_ASM, "asm __asm __asm__"},
    {KF_SIZEOF, "sizeof"},
    {KF_MEASURE, "vec_step _Alignof __alignof __alignof__ __builtin_offsetof _Static_assert"},
    {KF_TYPEDEF, "typedef"},
    {KF_KERNEL, "kernel __kernel"},
    {KF_IGNORED, "inline __inline __inline__ __forceinline restrict __restrict __restrict__ "
                 "register auto private __private __generic __extension__ _Noreturn"},
    {KF_STATIC, "static extern"},
    {KF_ATTRIBUTE, "__attribute__ __attribute _Alignas"},
    {KF_CONST, "const __const __const__"},
    {KF_VOLATILE, "volatile __volatile __volatile__"},
    {KF_GLOBAL, "global __global"},
    {KF_CONSTANT, "constant __constant"},
    {KF_LOCAL, "local __local"},
    {KF_READ_ONLY, "read_only __read_only"},
    {KF_WRITE_ONLY, "write_only __write_only"},
    {KF_READ_WRITE, "read_write __read_write"},
    {KF_SIGNED, "signed __signed __signed__"},
    {KF_UNSIGNED, "unsigned"},
    {KF_STRUCT, "struct"},
    {KF_UNION, "union"},
    {KF_ENUM, "enum"},
    {KF_TYPEOF, "typeof __typeof __typeof__"},
};

/* Not those of ctype.h, which follow the program's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80);
}

struct kf_name *kf_find_name(struct kf_unit *unit, const char *text, size_t length)
{
    struct kf_name *name = NULL;
    HASH_FIND(hh, unit->names, text, length, name);
    return name;
}

static struct kf_name *intern(struct kf_unit *unit, const char *text, size_t length, int code)
{
    struct kf_name *name = kf_find_name(unit, text, length);
    if (!name) {
        name = KF_NEW(&unit->pool, struct kf_name);
        name->text = kf_text(&unit->pool, text, length);
        name->code = code;
        HASH_ADD_KEYPTR(hh, unit->names, name->text, length, name);
    }
    return name;
}

struct kf_name *kf_name(struct kf_unit *unit, const char *text)
{
    return kf_scan(unit, &text).name;
}

void kf_unit_init(struct kf_unit *unit)
{
    for (size_t i = 0; i < KF_COUNT(fixed_names); i++) {
        for (const char *at = fixed_names[i].spellings; *at; at += *at == ' ') {
            size_t length = strcspn(at, " ");
            intern(unit, at, length, fixed_names[i].code);
            at += length;
        }
    }
}

void kf_unit_free(struct kf_unit *unit)
{
    HASH_CLEAR(hh, unit->names);
    ck_free(unit->tokens.at);
    kf_pool_free(&unit->pool);
}

void kf_append(struct kf_unit *unit, struct kf_tokens *tokens, struct kf_token token)
{
    kf_spend(&unit->pool, 1);
    if (tokens->count == tokens->capacity) {
        if (tokens->count >= MOST_TOKENS)
            kf_give_up(&unit->pool);
        tokens->capacity = tokens->capacity ? 2 * tokens->capacity : 256;
        tokens->at = ck_resize(tokens->at, tokens->capacity * sizeof token);
    }
    tokens->at[tokens->count++] = token;
}

void kf_skip_space(const char **text)
{
    const char *at = *text;
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v') {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/');)
                at++;
            at += *at ? 2 : 0;
        } else {
            *text = at;
            return;
        }
    }
}

static const char *end_of_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at += at[0] == '\\' && at[1] && at[1] != '\n' ? 2 : 1;
    return at + (*at == quote);
}

static const char *end_of_number(const char *at)
{
    while (is_letter(*at) || is_digit(*at) || *at == '.' ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return at;
}

static size_t punctuator_length(const char *at)
{
    if (at[0] == '.')
        return at[1] == '.' && at[2] == '.' ? 3 : 1;
    if (at[1] == at[0] && (at[0] == '<' || at[0] == '>'))
        return at[2] == '=' ? 3 : 2;
    if ((at[1] == at[0] && strchr("+-&|#", at[0])) || (at[0] == '-' && at[1] == '>'))
        return 2;
    return at[1] == '=' && strchr("+-*/%&|^<>=!", at[0]) ? 2 : 1;
}

void kf_skip_line(const char **text)
{
    for (kf_skip_space(text); **text && **text != '\n'; kf_skip_space(text))
        *text = **text == '"' || **text == '\'' ? end_of_literal(*text) : *text + 1;
}

struct kf_token kf_scan(struct kf_unit *unit, const char **text)
{
    const char *before = *text;
    kf_skip_space(text);
    const char *start = *text;
    const char *end = start;
    struct kf_token token = {.after_space = start != before};
    int code = (unsigned char)*start;
    if (!code || code == '\n')
        return token;
    if (is_letter(*start)) {
        while (is_letter(*end) || is_digit(*end))
            end++;
        code = KF_WORD;
    } else if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        end = end_of_number(start);
        code = KF_NUMBER;
    } else if (*start == '"' || *start == '\'') {
        end = end_of_literal(start);
        code = *start == '"' ? KF_STRING : KF_CHARACTER;
    } else {
        end += punctuator_length(start);
    }
    if (code != KF_STRING && code != KF_CHARACTER && end - start > LONGEST_WORD)
        kf_give_up(&unit->pool);
    *text = end;
    if (code < KF_NUMBER && end == start + 1) {
        if (!unit->punctuators[code])
            unit->punctuators[code] = intern(unit, start, 1, code);
        token.name = unit->punctuators[code];
    } else {
        token.name = intern(unit, start, (size_t)(end - start), code);
    }
    return token;
}

bool kf_listed(const char *word, const char *words)
{
    for (const char *at = words; *at; at += *at == ' ') {
        const char *letter = word;
        for (; *letter && *letter == *at; letter++)
            at++;
        if (*at == '*' || (!*letter && (!*at || *at == ' ')))
            return true;
        at = strchrnul(at, ' ');
    }
    return false;
}
