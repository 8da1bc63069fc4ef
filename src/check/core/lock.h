/* One lock covers the model, the detectors' states and the findings that are being written. It is
 * never held over a call to the driver, the unwinder or the reader of source.
 *
 * Clang checks the annotations below, and debug builds assert them. A function that gives the lock
 * up for a while has a name that ends in _unlocking: what its caller knew of the model may have
 * changed when it returns. One that ends in _and_unlock returns without it. */
#ifndef CK_LOCK_H
#define CK_LOCK_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __clang__
#define CK_ANNOTATE(annotation) __attribute__((annotation))
#else
#define CK_ANNOTATE(annotation)
#endif

extern struct CK_ANNOTATE(capability("mutex")) ck_mutex ck_the_lock;

#define CK_GUARDED CK_ANNOTATE(guarded_by(ck_the_lock))
#define CK_LOCKED CK_ANNOTATE(requires_capability(ck_the_lock))
#define CK_UNLOCKED CK_ANNOTATE(locks_excluded(ck_the_lock))
#define CK_TAKES_LOCK CK_ANNOTATE(acquire_capability(ck_the_lock))
#define CK_GIVES_UP_LOCK CK_ANNOTATE(release_capability(ck_the_lock))

CK_TAKES_LOCK void ck_lock(void);
/* Also reports the findings that were written meanwhile. */
CK_GIVES_UP_LOCK void ck_unlock(void);

/* True when a signal or a free has interrupted the checker itself. */
bool ck_is_locked_here(void);
/* Where the compiler cannot know it. */
CK_ANNOTATE(assert_capability(ck_the_lock)) void ck_assert_locked(void);

/* While this is above 0, giving up the lock fails an assertion. */
extern CK_GUARDED unsigned ck_lock_must_stay;

/* Neither is a point at which the thread can be cancelled, which the program would not expect. */
CK_UNLOCKED void ck_sleep(uint64_t ns);
CK_LOCKED void ck_sleep_unlocking(uint64_t ns);

#endif
