#include "base/settings.h"

#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Returns what follows the number, or NULL. */
static const char *parse_number(const char *text, unsigned long long *number)
{
    text = skip_spaces(text);
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return errno ? NULL : skip_spaces(rest);
}

bool fy_parse_bytes(const char *text, size_t *bytes)
{
    static const char units[] = "KMGT";
    unsigned long long number;
    const char *rest = parse_number(text, &number);
    if (!rest)
        return false;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    size_t scale = 1;
    if (unit) {
        scale <<= 10 * (unit - units + 1);
        rest++;
    }
    bool ends_well = fy_word_position(rest, unit ? "|B|iB" : "|B") >= 0;
    return ends_well && !__builtin_mul_overflow(number, scale, bytes);
}

const char *fy_setting_text(enum fy_setting setting)
{
    const char *text = secure_getenv(fy_settings[setting].name);
    return text && *skip_spaces(text) ? text : fy_settings[setting].default_text;
}

bool fy_setting_is(enum fy_setting setting, const char *word)
{
    return fy_word_position(fy_setting_text(setting), word) >= 0;
}

cl_int fy_setting_reject(enum fy_setting setting, const char *expected)
{
    return FY_FAIL(CL_INVALID_VALUE, "%s is \"%s\"; expected %s", fy_settings[setting].name,
                   fy_setting_text(setting), expected);
}

cl_int fy_setting_switch(enum fy_setting setting, bool *on)
{
    int position = fy_word_position(fy_setting_text(setting), FY_SWITCH_WORDS);
    if (position < 0)
        return fy_setting_reject(setting, "on or off");
    *on = position % 2;
    return CL_SUCCESS;
}

cl_int fy_setting_choice(enum fy_setting setting, const char *const *words, size_t count,
                         size_t *index)
{
    char expected[FY_ERROR_BYTES] = "one of";
    for (size_t i = 0; i < count; i++) {
        if (fy_setting_is(setting, words[i])) {
            *index = i;
            return CL_SUCCESS;
        }
        size_t length = strlen(expected);
        snprintf(expected + length, sizeof expected - length, "%s %s", i ? "," : "", words[i]);
    }
    return fy_setting_reject(setting, expected);
}

cl_int fy_setting_count(enum fy_setting setting, uint32_t *count)
{
    unsigned long long number;
    const char *rest = parse_number(fy_setting_text(setting), &number);
    if (!rest || *rest || number == 0 || number > UINT32_MAX)
        return fy_setting_reject(setting, "a whole number from 1 up");
    *count = (uint32_t)number;
    return CL_SUCCESS;
}

cl_int fy_setting_bytes(enum fy_setting setting, size_t *bytes)
{
    if (fy_setting_is(setting, "all"))
        *bytes = SIZE_MAX;
    else if (!fy_parse_bytes(fy_setting_text(setting), bytes))
        return fy_setting_reject(setting,
                                 "a whole number of bytes, such as 4096, 64M or 2G, or all");
    return CL_SUCCESS;
}
