/* A listener that notes what the calling thread is told. */
#ifndef TEST_SHIM_RECORDER_H
#define TEST_SHIM_RECORDER_H

#include "plain.h"

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <cmocka.h>
// clang-format on

extern const struct ck_shim *shim;

/* Runs inside the listener, if set. */
extern _Thread_local void (*while_listening)(void);

void recorder_start(void);
void forget_news(void);

/* Each takes the oldest piece of news. */
void expect_loss(uintptr_t begin, size_t size, enum ck_loss how);
void expect_access(const void *begin, size_t size, bool stores, const char *function);
void expect_no_news(void);

/* Runs `body` in a child of fork, and expects it to return true. */
void expect_in_child(bool (*body)(void));

#endif
