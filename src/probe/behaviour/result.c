#include "probe/behaviour/result.h"

#include "base/error.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct result {
    FILE *parent;
    const char *answer;
    char detail[1024];
    json_t *cases, *figures;
} result;

void result_begin(FILE *parent)
{
    result = (struct result){.parent = parent, .cases = json_object(), .figures = json_object()};
}

__attribute__((format(printf, 1, 0))) static void add_detail(const char *format, va_list arguments)
{
    size_t used = strlen(result.detail);
    vsnprintf(result.detail + used, sizeof result.detail - used, format, arguments);
}

void result_answer(const char *answer, const char *format, ...)
{
    result.answer = answer;
    va_list arguments;
    va_start(arguments, format);
    add_detail(format, arguments);
    va_end(arguments);
}

void result_detail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_detail(format, arguments);
    va_end(arguments);
}

void result_case(const char *name, const char *word)
{
    json_object_set_new(result.cases, name, json_string(word));
}

void result_figure(const char *name, double value)
{
    json_object_set_new(result.figures, name, json_real(value));
}

static void send_as(const char *status)
{
    /* A compiler's log may hold anything. */
    for (char *at = result.detail; *at; at++) {
        if (*at < ' ' || *at > '~')
            *at = '?';
    }
    json_t *line =
        json_pack("{ss ss? ss so so}", "status", status, "answer", result.answer, "detail",
                  result.detail, "cases", result.cases, "figures", result.figures);
    if (json_dumpf(line, result.parent, JSON_COMPACT) != 0 || fputc('\n', result.parent) == EOF ||
        fflush(result.parent) != 0)
        _exit(EXIT_FAILURE);
    json_decref(line);
}

void result_send(void)
{
    send_as("answered");
}

void result_give_up(const char *status, const char *format, ...)
{
    result.answer = NULL;
    result.detail[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    add_detail(format, arguments);
    va_end(arguments);
    send_as(status);
    /* Commands may be in flight, and exit handlers would unload the driver under them. */
    _exit(EXIT_SUCCESS);
}

void must(cl_int status, const char *call)
{
    if (fy_check(status, call) != CL_SUCCESS)
        result_give_up("refused", "%s.", ferry_last_error());
}
