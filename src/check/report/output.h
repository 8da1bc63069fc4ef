/* Where a checked process prints. It keeps no descriptor, since the program may need every one
 * and may close or reuse any. Callers serialise. */
#ifndef CK_OUTPUT_H
#define CK_OUTPUT_H

#include "check/report/text.h"

/* Notes what standard error is. With NULL, that is whatever it is now. */
void ck_output_open(const char *stderr_identity);

/* Prints what `compose` adds to a text: to the log, or else to standard error if that is still
 * what it was. Returns false if it was printed nowhere. */
bool ck_output_print(void (*compose)(struct ck_text *text, const void *subject, bool colour),
                     const void *subject);

/* Whether the log is of this process alone. */
bool ck_output_has_own_log(void);

/* ck_text_write, for which a limit on the size of files raises no signal either. */
bool ck_write_quietly(const struct ck_text *text, int descriptor);

#endif
