/* Functions, files and lines, read from the modules' files when a finding first needs them. */
#ifndef CK_SYMBOLS_H
#define CK_SYMBOLS_H

#include "check/report/record.h"

/* Does what a signal handler could not. */
void ck_symbols_open(void);

/* Packs a record. For one thread at a time, on a large stack. */
void ck_symbols_pack(struct ck_text *packed, const struct ck_finding *finding);

/* In the child of a fork, which may have copied tables that another thread was building. */
void ck_symbols_after_fork(void);

#endif
