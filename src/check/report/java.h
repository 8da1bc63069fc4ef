/* The Java frames of the calling thread, through the JVM's tool interface. */
#ifndef CK_JAVA_H
#define CK_JAVA_H

#include "check/report/backtrace.h"

void ck_java_open(void);

/* Innermost first. Only for a thread that has called native code by itself, and has no lock of
 * ours: the JVM may make it wait for all the others. */
unsigned ck_java_calls(struct ck_call *calls, unsigned most);

#endif
