#include "trace/trace.h"

#include "check/report/text.h"
#include "layer/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Calls of one line that lie closer than this are a loop, and share a record. */
#define LONGEST_GAP_NS (20 * FY_NS_PER_US)

static const char *directory, *rank;
static char path[PATH_MAX];
static char *chunk;
static size_t used = TR_CHUNK_BYTES;
static uint64_t chunks;
static bool is_cut;

static _Thread_local struct {
    uint32_t id;
    struct tr_call *latest_call; /* valid while `chunks` stays as it is here */
    uint64_t chunks;
} thread;

/* A program may clear its environment before its first call. */
__attribute__((constructor)) static void read_environment(void)
{
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"};
    const char *value = secure_getenv(TR_DIRECTORY_VARIABLE);
    directory = value ? ck_copy_text(value) : NULL;
    for (size_t i = 0; i < FY_COUNT(ranks) && !rank; i++) {
        value = getenv(ranks[i]);
        rank = value ? ck_copy_text(value) : NULL;
    }
}

bool tr_spool_find(void)
{
    return directory;
}

/* By system call, which the checker's shim does not see. */
static void unmap_chunk(void)
{
    if (chunk)
        syscall(SYS_munmap, chunk, (long)TR_CHUNK_BYTES);
    chunk = NULL;
}

void tr_spool_forget(void)
{
    unmap_chunk();
    used = TR_CHUNK_BYTES;
    chunks = 0;
    is_cut = false;
    memset(&thread, 0, sizeof thread);
}

/* Growing a file past the limit would raise SIGXFSZ, and a store to a hole on a full disk SIGBUS.
 */
static int map_chunk(void *mapped)
{
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    off_t offset = (off_t)(chunks * TR_CHUNK_BYTES);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur / TR_CHUNK_BYTES > chunks &&
        posix_fallocate(file, offset, TR_CHUNK_BYTES) == 0)
        *(void **)mapped =
            mmap(NULL, TR_CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    close(file);
    return 0;
}

static void *next_chunk(void)
{
    int program_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!chunks) {
        /* A process id alone repeats across exec. */
        struct ck_text text = CK_TEXT_IN(path);
        ck_text_print(&text, "%s/" TR_SPOOL_PREFIX "%020" PRIu64 "-%d", directory, fy_now_ns(),
                      getpid());
    }
    void *mapped = MAP_FAILED;
    fy_with_descriptor(map_chunk, &mapped);
    pthread_setcancelstate(cancel_state, NULL);
    errno = program_errno;
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* A chunk always keeps room for the record that ends it. */
static struct tr_record *make_room(size_t bytes)
{
    if (used + bytes + sizeof(struct tr_record) > TR_CHUNK_BYTES) {
        void *next = is_cut ? NULL : next_chunk();
        if (!next && chunk)
            *(struct tr_record *)(void *)(chunk + used) = (struct tr_record){TR_CUT};
        unmap_chunk();
        chunks++;
        chunk = next;
        is_cut = !next;
        used = next ? 0 : TR_CHUNK_BYTES;
    }
    if (is_cut)
        return NULL;
    used += bytes;
    return (void *)(chunk + used - bytes);
}

/* Last, so that a record is whole or absent when the process is killed. */
static void seal(struct tr_record *record, enum tr_kind kind, size_t bytes)
{
    record->bytes = (uint16_t)bytes;
    atomic_signal_fence(memory_order_release);
    record->kind = (uint16_t)kind;
}

static void put_text(enum tr_kind kind, uint64_t number, uint64_t value, const char *first,
                     const char *second)
{
    size_t first_size = strnlen(first, TR_LONGEST_TEXT);
    size_t second_size = strnlen(second, TR_LONGEST_TEXT);
    size_t bytes = fy_round_up(sizeof(struct tr_text) + first_size + second_size + 2, 8);
    struct tr_text *text = (struct tr_text *)(void *)make_room(bytes);
    if (!text)
        return;
    text->record.thread = thread.id;
    text->number = number;
    text->value = value;
    memcpy((char *)mempcpy(text->texts, first, first_size) + 1, second, second_size);
    seal(&text->record, kind, bytes);
}

uint32_t tr_this_thread(void)
{
    if (thread.id)
        return thread.id;
    thread.id = (uint32_t)gettid();
    if (!chunks)
        put_text(TR_PROCESS, (uint64_t)getpid(), 0, program_invocation_short_name,
                 rank ? rank : "");
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    put_text(TR_THREAD, 0, 0, name, "");
    return thread.id;
}

void tr_write_text(enum tr_kind kind, uint64_t number, uint64_t value, const char *first,
                   const char *second)
{
    tr_this_thread();
    put_text(kind, number, value, first, second);
}

static struct tr_record *put(enum tr_kind kind, struct tr_record *record, size_t bytes)
{
    uint32_t own = tr_this_thread();
    struct tr_record *copy = make_room(bytes);
    if (!copy)
        return NULL;
    memcpy(copy + 1, record + 1, bytes - sizeof *record);
    copy->thread = record->thread ? record->thread : own;
    seal(copy, kind, bytes);
    return copy;
}

void tr_write(enum tr_kind kind, struct tr_record *record, size_t bytes)
{
    put(kind, record, bytes);
}

void tr_write_call(struct tr_call *call)
{
    struct tr_call *latest = thread.chunks == chunks ? thread.latest_call : NULL;
    if (latest && latest->site == call->site && latest->function == call->function &&
        latest->status == call->status && !call->work && !call->waits &&
        call->begin_ns - latest->end_ns < LONGEST_GAP_NS && latest->repeats < UINT32_MAX) {
        latest->repeats++;
        latest->end_ns = call->end_ns;
        return;
    }
    thread.latest_call = (struct tr_call *)(void *)put(TR_CALL, &call->record, sizeof *call);
    thread.chunks = chunks;
}
