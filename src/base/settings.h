/* Reads the library's environment variables, which base/options.h lists. */
#ifndef FY_SETTINGS_H
#define FY_SETTINGS_H

#include "base/options.h"

#include <clferry/base.h>
#include <stdbool.h>

/* The variable's value, or the default if it is unset or empty. */
const char *fy_setting_text(enum fy_setting setting);

/* Whether the value is `word`, in any letter case and between any spaces. */
bool fy_setting_is(enum fy_setting setting, const char *word);

/* These fail with CL_INVALID_VALUE and a sentence that names the variable. */
cl_int fy_setting_switch(enum fy_setting setting, bool *on);
cl_int fy_setting_count(enum fy_setting setting, uint32_t *count);
cl_int fy_setting_bytes(enum fy_setting setting, size_t *bytes);
cl_int fy_setting_choice(enum fy_setting setting, const char *const *words, size_t count,
                         size_t *index);
cl_int fy_setting_reject(enum fy_setting setting, const char *expected);

/* Reads "4096", "64K", "128 MiB" or "2gb". Units are powers of 1024. */
bool fy_parse_bytes(const char *text, size_t *bytes);

#endif
