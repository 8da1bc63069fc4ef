/* What the shim tells of frees, system calls, faults and traps. */
#ifndef CK_LISTENER_H
#define CK_LISTENER_H

#include "check/core/phases.h"

CK_UNLOCKED void ck_listen(void);
bool ck_is_watching(void);
/* Whether the listener will hear of it when the driver frees memory. */
bool ck_sees_frees(void);

CK_LOCKED void ck_note_driver(const struct fy_quirks *quirks);
/* Reports this thread's frames that returned too early. */
CK_UNLOCKED void ck_watch_scopes(uintptr_t live_frame, struct ck_where place);

#endif
