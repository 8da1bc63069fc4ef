/* Calls to the listener. They keep errno, cannot be cancelled, and do not nest, signals aside. */
#ifndef CK_SHIM_LISTENER_H
#define CK_SHIM_LISTENER_H

#include "check/shim/shim.h"

/* False also while this thread is inside the listener. */
bool ck_listener_wants_news(void);

void ck_tell_losing(uintptr_t begin, size_t size, enum ck_loss how);
void ck_tell_access(const void *begin, size_t size, bool stores, const char *function);

void ck_tell_thread_started(pthread_t creator);

/* True if the listener dealt with it. */
bool ck_tell_signal(int number, siginfo_t *info, void *context);

#endif
