#include "probe/advice.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Smaller differences are within the noise of a short survey. */
static const double clear_gain = 1.2;
/* Nothing that moves the bytes beats pinned memory by this much. */
static const double no_copy_gain = 8;

__attribute__((format(printf, 2, 3))) static void say(struct advice *advice, const char *format,
                                                      ...)
{
    size_t used = strlen(advice->text);
    if (used > 0)
        advice->text[used++] = '\n';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice->text + used, sizeof advice->text - used, format, arguments);
    va_end(arguments);
}

struct speeds {
    double write, read;
};

static struct speeds speeds_of(const struct survey *survey, enum method_id method)
{
    size_t last = survey->size_count - 1;
    return (struct speeds){survey_gb_per_s(survey, method, last, FY_WRITE),
                           survey_gb_per_s(survey, method, last, FY_READ)};
}

static bool beats(struct speeds one, struct speeds other, double gain)
{
    return other.write > 0 && one.write + one.read > gain * (other.write + other.read);
}

struct advice advise(const struct survey *survey)
{
    struct advice advice = {0};
    if (survey->size_count == 0 || speeds_of(survey, METHOD_PLAIN).write == 0) {
        say(&advice, "None: the driver's own transfers could not be measured.");
        return advice;
    }
    struct size_text size = size_text(survey_bytes[survey->size_count - 1]);
    struct speeds plain = speeds_of(survey, METHOD_PLAIN);
    struct speeds tuned = speeds_of(survey, METHOD_TUNED);
    struct speeds pinned = speeds_of(survey, METHOD_PINNED);

    if (beats(speeds_of(survey, METHOD_ZERO_COPY), pinned, no_copy_gain))
        say(&advice, "This device works in host memory: a CL_MEM_USE_HOST_PTR buffer avoids the "
                     "copy altogether.");
    if (beats(tuned, plain, clear_gain))
        say(&advice,
            "For ordinary memory use ferry_write and ferry_read: %.1fx and %.1fx the plain calls "
            "at %s.",
            tuned.write / plain.write, tuned.read / plain.read, size.text);
    else
        say(&advice,
            "For ordinary memory the plain calls are fine: the library is no faster at %s.",
            size.text);
    /* Where the CPU does the copying, a difference comes from the pages and not from pinning. */
    if (!(survey->device->type & CL_DEVICE_TYPE_CPU && survey->device->host_unified) &&
        beats(pinned, plain, clear_gain))
        say(&advice,
            "Take memory that you send often from ferry_host_alloc: %.1f and %.1f GB/s, and the "
            "CPU copies nothing.",
            pinned.write, pinned.read);
    else
        say(&advice, "Pinned memory gains nothing here.");
    return advice;
}
