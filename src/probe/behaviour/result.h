/* The result of the experiment that a child process is running. It goes to the parent as one line
 * of JSON. Giving up is a result too, and ends the process, whose context may be beyond use. */
#ifndef PROBE_RESULT_H
#define PROBE_RESULT_H

#include <clferry/base.h>
#include <stdio.h>

void result_begin(FILE *parent);
/* `answer` is one of the experiment's documented words, and the rest a sentence. */
void result_answer(const char *answer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds to the sentence. */
void result_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void result_case(const char *name, const char *word);
void result_figure(const char *name, double value);
void result_send(void);
_Noreturn void result_give_up(const char *status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gives up unless the call succeeded. */
void must(cl_int status, const char *call);
#define MUST(function, ...) must(function(__VA_ARGS__), #function)

#endif
