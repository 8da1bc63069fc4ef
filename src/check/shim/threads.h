#ifndef CK_SHIM_THREADS_H
#define CK_SHIM_THREADS_H

#include "check/shim/shim.h"

extern _Thread_local enum ck_runner ck_runner;

enum ck_runner *ck_thread_runner(void);
uintptr_t ck_stack_base(void);
unsigned ck_program_threads(void);

#endif
