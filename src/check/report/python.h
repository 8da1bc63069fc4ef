/* The Python frames of the calling thread, under CPython 3.8 to 3.14. */
#ifndef CK_PYTHON_H
#define CK_PYTHON_H

#include "check/report/backtrace.h"

/* Looks for an interpreter in the process. */
void ck_python_open(void);

/* The module that holds the interpreter, or NULL. */
const struct ck_module *ck_python_interpreter(void);

/* Innermost first; returns how many. Needs no GIL, and works in a signal handler. */
unsigned ck_python_calls(struct ck_call *calls, unsigned most);

#endif
