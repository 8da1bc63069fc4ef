/* Turns the records of each spool into events. A wild store of the program may have damaged one,
 * and a process that outlives the program may still be writing its own. */
#include "cli/trace/run.h"

#include "base/numbers.h"
#include "check/report/text.h"
#include "cli/launcher/launcher.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>

/* Commands that overlap on a queue take further tracks. No thread has so high an id. */
enum { TRACKS_A_QUEUE = 16, FIRST_QUEUE_TRACK = 5000000 };

struct queue {
    char *device, *identity;
    bool is_in_order, pins_afresh, has_clock;
    int64_t clock_offset; /* the host's time less the device's */
    uint64_t track_ends[TRACKS_A_QUEUE];
};

struct open_call {
    uint32_t thread;
    struct tr_call call;
    UT_hash_handle hh;
};

struct process {
    FILE *out;
    struct totals *totals;
    uint64_t id;
    struct sites sites;
    struct queue *queues;
    struct name **kernels;
    size_t queue_count, kernel_count;
    struct open_call *open_calls;
};

static void name_process(struct process *process, uint64_t id, const char *name, const char *rank)
{
    struct ck_text text = CK_TEXT_IN((char[512]){0});
    ck_text_print(&text, "%s%s%s", name, *rank ? ", rank " : "", rank);
    process->id = id;
    process->totals->processes++;
    chrome_name_process(process->out, id, text.bytes);
}

static bool take_text(struct process *process, const struct tr_text *text)
{
    size_t bytes = text->record.bytes - sizeof *text;
    size_t first_size = strnlen(text->texts, bytes);
    if (first_size + 1 >= bytes || text->texts[bytes - 1])
        return false;
    const char *first = text->texts;
    const char *second = first + first_size + 1;
    if (text->record.kind == TR_PROCESS) {
        name_process(process, text->number, first, second);
    } else if (text->record.kind == TR_THREAD) {
        chrome_name_track(process->out, (struct track){process->id, text->record.thread}, first);
    } else if (text->record.kind == TR_FRAME) {
        sites_add_frame(&process->sites, text->number, text->value, first, second);
    } else if (text->record.kind == TR_KERNEL) {
        process->kernels = ck_resize(process->kernels, ++process->kernel_count * sizeof(void *));
        process->kernels[process->kernel_count - 1] = name_in(&process->totals->kernels, first);
    } else {
        process->queues = ck_resize(process->queues, ++process->queue_count * sizeof(struct queue));
        process->queues[process->queue_count - 1] =
            (struct queue){ck_copy_text(first), ck_copy_text(second), text->value & TR_IS_IN_ORDER,
                           text->value & TR_PINS_AFRESH};
    }
    return true;
}

static void set_device(struct event *event, const struct queue *queue)
{
    event->device = queue->identity;
    event->pins_afresh = queue->pins_afresh;
}

static struct event event_of(struct process *process, const struct tr_call *call)
{
    return (struct event){call,
                          {process->id, call->record.thread},
                          call->begin_ns,
                          fy_max(call->begin_ns, call->end_ns),
                          sites_name(&process->sites, call, &process->totals->sites)};
}

static void take_call(struct process *process, const struct tr_call *call, bool is_unfinished)
{
    struct event event = event_of(process, call);
    event.is_unfinished = is_unfinished;
    if (process->queue_count)
        set_device(&event, &process->queues[process->queue_count - 1]);
    chrome_call(process->out, &event);
    totals_add_call(process->totals, &event);
}

/* A thread keeps its latest call that may take long, until that has returned. */
static void follow_call(struct process *process, const struct tr_call *call)
{
    struct open_call *open;
    HASH_FIND(hh, process->open_calls, &call->record.thread, sizeof open->thread, open);
    if (!open) {
        open = ck_copy(&(struct open_call){call->record.thread}, sizeof *open);
        HASH_ADD(hh, process->open_calls, thread, sizeof open->thread, open);
    }
    if (call->record.kind == TR_ENTERED)
        open->call = *call;
    else if (call->begin_ns == open->call.begin_ns)
        open->call.begin_ns = 0;
}

/* The driver stamps a command as queued within its call. The offset changes only as far as that
 * demands, so commands keep their distances, and a drifting clock is followed. */
static void set_clock(struct queue *queue, const struct tr_command *command)
{
    int64_t least = (int64_t)(command->call.begin_ns - command->queued);
    int64_t most = (int64_t)(command->call.end_ns - command->queued);
    if (!queue->has_clock || queue->clock_offset < least)
        queue->clock_offset = least;
    else if (queue->clock_offset > most)
        queue->clock_offset = most;
    queue->has_clock = true;
}

static void place_on_track(struct process *process, uint32_t number, struct event *event)
{
    struct queue *queue = &process->queues[number - 1];
    size_t track = 0;
    while (!queue->is_in_order && track < TRACKS_A_QUEUE - 1 &&
           queue->track_ends[track] > event->begin_ns)
        track++;
    event->track.thread = FIRST_QUEUE_TRACK + (uint64_t)number * TRACKS_A_QUEUE + track;
    if (!queue->track_ends[track]) {
        struct ck_text text = CK_TEXT_IN((char[512]){0});
        ck_text_print(&text, "queue %" PRIu32 "%s: %s", number, track ? ", overlapping" : "",
                      queue->device);
        chrome_name_track(process->out, event->track, text.bytes);
    }
    /* A viewer drops slices that overlap in part. */
    event->begin_ns = fy_max(event->begin_ns, queue->track_ends[track]);
    event->end_ns = fy_max(event->end_ns, event->begin_ns);
    queue->track_ends[track] = event->end_ns;
}

static bool take_command(struct process *process, const struct tr_command *command)
{
    if (!command->queue || command->queue > process->queue_count ||
        command->kernel > process->kernel_count)
        return false;
    process->totals->commands++;
    if (!command->end || command->end < command->start || command->start < command->queued) {
        process->totals->untimed_commands++;
        return true;
    }
    struct queue *queue = &process->queues[command->queue - 1];
    set_clock(queue, command);
    struct event event = event_of(process, &command->call);
    event.begin_ns = command->start + (uint64_t)queue->clock_offset;
    event.end_ns = command->end + (uint64_t)queue->clock_offset;
    event.kernel = command->kernel ? process->kernels[command->kernel - 1] : NULL;
    set_device(&event, queue);
    event.turn_ns = fy_max(command->call.begin_ns, queue->track_ends[0]);
    totals_add_command(process->totals, &event);
    place_on_track(process, command->queue, &event);
    chrome_command(process->out, &event);
    return true;
}

static bool take_record(struct process *process, const struct tr_record *record)
{
    const struct tr_call *call = (const void *)record;
    const struct tr_memory *memory = (const void *)record;
    if (record->kind < TR_ENTERED)
        return record->bytes > sizeof(struct tr_text) && take_text(process, (const void *)record);
    if (record->kind == TR_MEMORY && record->bytes == sizeof *memory) {
        process->totals->peak_bytes = fy_max(process->totals->peak_bytes, memory->bytes);
        chrome_memory(process->out, process->id, memory);
        return true;
    }
    if (record->bytes < sizeof *call || call->function >= TR_FUNCTIONS || call->work >= TR_WORKS)
        return false;
    if (record->kind == TR_COMMAND)
        return record->bytes == sizeof(struct tr_command) &&
               take_command(process, (const void *)call);
    if (call->waits || call->work == TR_BUILD)
        follow_call(process, call);
    if (record->kind == TR_CALL)
        take_call(process, call, false);
    return record->kind <= TR_CALL;
}

/* False if nothing after it is to be read. */
static bool take_chunk(struct process *process, const char *chunk)
{
    for (size_t at = 0; at < TR_CHUNK_BYTES;) {
        const struct tr_record *record = (const void *)(chunk + at);
        if (record->kind == TR_END_OF_CHUNK)
            break;
        if (record->kind == TR_CUT || record->bytes % alignof(struct tr_call) ||
            record->bytes > TR_CHUNK_BYTES - at || !take_record(process, record))
            return false;
        at += record->bytes;
    }
    return true;
}

static void close_process(struct process *process)
{
    struct open_call *open = process->open_calls;
    HASH_CLEAR(hh, process->open_calls);
    for (struct open_call *next; open; open = next) {
        next = open->hh.next;
        open->call.end_ns = process->totals->end_ns;
        if (open->call.begin_ns)
            take_call(process, &open->call, true);
        ck_free(open);
    }
    for (size_t i = 0; i < process->queue_count; i++) {
        ck_free(process->queues[i].device);
        ck_free(process->queues[i].identity);
    }
    ck_free(process->queues);
    ck_free(process->kernels);
    sites_free(&process->sites);
}

static bool convert(const char *path, FILE *out, struct totals *totals)
{
    static alignas(struct tr_call) char chunk[TR_CHUNK_BYTES];
    FILE *spool = fopen(path, "re");
    if (!spool)
        return cannot("read", path);
    struct process process = {out, totals};
    bool is_whole = true;
    while (is_whole && fread(chunk, sizeof chunk, 1, spool) == 1)
        is_whole = take_chunk(&process, chunk);
    totals->cut_processes += !is_whole || !process.id;
    for (struct open_call *open = process.open_calls; open && !is_whole; open = open->hh.next)
        open->call.begin_ns = 0;
    close_process(&process);
    bool is_read = !ferror(spool) || cannot("read", path);
    fclose(spool);
    return is_read;
}

static int is_spool(const struct dirent *entry)
{
    return strncmp(entry->d_name, TR_SPOOL_PREFIX, strlen(TR_SPOOL_PREFIX)) == 0;
}

bool spools_convert(const char *directory, FILE *out, struct totals *totals)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, is_spool, alphasort);
    bool is_read = count >= 0 || cannot("read", directory);
    chrome_begin(out);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        is_read &= join_path(path, directory, entries[i]->d_name) && convert(path, out, totals);
        free(entries[i]);
    }
    chrome_end(out);
    free(entries);
    return is_read;
}
