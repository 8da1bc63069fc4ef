/* The Chrome trace format, in its JSON form, an event to a line. It is printed as it comes, since a
 * tree of it would not fit in memory. */
#include "cli/trace/run.h"

#include "base/error.h"

#include <clferry.h>
#include <inttypes.h>

#define TIME "%" PRIu64 ".%03u"
#define TIME_OF(ns) (ns) / 1000, (unsigned)((ns) % 1000)
#define TRACK "\"pid\":%" PRIu64 ",\"tid\":%" PRIu64
#define TRACK_OF(track) (track).process, (track).thread

static const char *const work_names[TR_WORKS] = {
    [TR_LAUNCH] = "kernel",    [TR_UPLOAD] = "upload", [TR_DOWNLOAD] = "download",
    [TR_MAP] = "map",          [TR_UNMAP] = "unmap",   [TR_SVM_COPY] = "SVM copy",
    [TR_DEVICE_COPY] = "copy", [TR_FILL] = "fill",     [TR_MIGRATION] = "migration"};

void chrome_begin(FILE *out)
{
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"version\":1,\"clferry\":\"%s\"},"
            "\"traceEvents\":[",
            ferry_version());
}

/* No comma may come before the first event. */
static const char *separator(void)
{
    static bool has_begun;
    const char *text = has_begun ? ",\n" : "\n";
    has_begun = true;
    return text;
}

static void print_name(FILE *out, const char *kind, struct track track, const char *name)
{
    char *quoted = quote(name);
    fprintf(out, "%s{\"ph\":\"M\",\"name\":\"%s_name\"," TRACK ",\"args\":{\"name\":%s}}",
            separator(), kind, TRACK_OF(track), quoted);
    ck_free(quoted);
}

void chrome_name_process(FILE *out, uint64_t process, const char *name)
{
    print_name(out, "process", (struct track){process, process}, name);
}

void chrome_name_track(FILE *out, struct track track, const char *name)
{
    print_name(out, "thread", track, name);
}

/* Leaves its arguments open. */
static void open_slice(FILE *out, const struct event *event, const char *category, const char *name)
{
    const char *mark = event->kernel ? "" : "\"";
    fprintf(out,
            "%s{\"ph\":\"X\",\"cat\":\"%s\",\"name\":%s%s%s," TRACK ",\"ts\":" TIME ",\"dur\":" TIME
            ",\"args\":{\"site\":%s",
            separator(), category, mark, event->kernel ? event->kernel->quoted : name, mark,
            TRACK_OF(event->track), TIME_OF(event->begin_ns),
            TIME_OF(event->end_ns - event->begin_ns), event->site->quoted);
}

static void print_amount(FILE *out, const struct event *event, bool with_speed)
{
    uint64_t amount = event->call->amount;
    if (!amount)
        return;
    bool is_launch = event->call->work == TR_LAUNCH;
    fprintf(out, ",\"%s\":%" PRIu64, is_launch ? "work_items" : "bytes", amount);
    if (with_speed && !is_launch && event->end_ns > event->begin_ns)
        fprintf(out, ",\"gb_per_s\":%.4g",
                (double)amount / (double)(event->end_ns - event->begin_ns));
}

void chrome_call(FILE *out, const struct event *call)
{
    const char *category = call->call->waits ? "wait" : "call";
    open_slice(out, call, call->call->work == TR_BUILD ? "build" : category,
               function_name(call->call));
    if (call->call->work != TR_LAUNCH)
        print_amount(out, call, call->call->work == TR_CREATION);
    if (call->call->repeats)
        fprintf(out, ",\"calls\":%" PRIu64, (uint64_t)call->call->repeats + 1);
    if (call->call->status)
        fprintf(out, ",\"status\":\"%s\"", fy_status_name(call->call->status));
    fputs(call->is_unfinished ? ",\"unfinished\":true}}" : "}}", out);
}

void chrome_command(FILE *out, const struct event *command)
{
    static uint64_t arrows;
    const struct tr_call *call = command->call;
    open_slice(out, command, call->work == TR_LAUNCH ? "kernel" : "transfer",
               work_names[call->work] ? work_names[call->work] : "command");
    print_amount(out, command, true);
    arrows++;
    fprintf(out,
            "}},\n{\"ph\":\"s\",\"cat\":\"flow\",\"name\":\"enqueue\",\"id\":%" PRIu64 "," TRACK
            ",\"ts\":" TIME "},\n{\"ph\":\"f\",\"bp\":\"e\",\"cat\":\"flow\",\"name\":\"enqueue\","
            "\"id\":%" PRIu64 "," TRACK ",\"ts\":" TIME "}",
            arrows, command->track.process, (uint64_t)call->record.thread, TIME_OF(call->begin_ns),
            arrows, TRACK_OF(command->track), TIME_OF(command->begin_ns));
}

void chrome_memory(FILE *out, uint64_t process, const struct tr_memory *memory)
{
    fprintf(out,
            "%s{\"ph\":\"C\",\"name\":\"device memory\",\"pid\":%" PRIu64 ",\"ts\":" TIME
            ",\"args\":{\"bytes\":%" PRIu64 "}}",
            separator(), process, TIME_OF(memory->time_ns), memory->bytes);
}

void chrome_end(FILE *out)
{
    fputs("\n]}\n", out);
}
