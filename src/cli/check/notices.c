/* Receives what the processes send while the program runs. See layer/notices.h. */
#include "base/numbers.h"
#include "check/core/support/memory.h"
#include "cli/check/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* More than a socket holds, so that what came before the program's end is taken in one go. */
enum { MOST_AT_ONCE = 1 << 14 };

bool notices_open(struct run *run)
{
    uint64_t words[2];
    char text[sizeof run->address + 1];
    if (getrandom(words, sizeof words, 0) != sizeof words)
        return cannot("get", "random bytes");
    snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
    run->address = fy_notice_address_in(text);
    struct sockaddr_un name;
    socklen_t size = fy_notice_socket_name(&run->address, &name);
    run->notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (run->notices < 0 || bind(run->notices, (struct sockaddr *)&name, size) != 0)
        return cannot("open", "a local socket");
    return setenv(FY_NOTICE_VARIABLE, text, 1) == 0 || cannot("set", FY_NOTICE_VARIABLE);
}

struct journal_copy *notices_copy_of(const struct run *run, uint64_t id)
{
    for (size_t i = run->copy_count; i-- > 0;) {
        if (run->copies[i].head.id == id)
            return &run->copies[i];
    }
    return NULL;
}

static void take_entry(struct journal_copy *copy, const char *bytes, size_t size)
{
    struct ck_entry *entry = ck_copy(bytes, size);
    entry->size = (uint32_t)fy_min(entry->size, size - offsetof(struct ck_entry, packed));
    size_t at = 0;
    while (at < copy->entry_count && copy->entries[at]->identity != entry->identity)
        at++;
    if (at < copy->entry_count)
        ck_free(copy->entries[at]);
    else
        copy->entries = ck_resize(copy->entries, ++copy->entry_count * sizeof(void *));
    copy->entries[at] = entry;
}

static void take_journal(struct run *run, const char *bytes, size_t size)
{
    struct ck_journal head;
    if (size < sizeof head)
        return;
    memcpy(&head, bytes, sizeof head);
    if (head.version != CK_JOURNAL_VERSION)
        return;
    struct journal_copy *copy = notices_copy_of(run, head.id);
    if (!copy) {
        run->copies = ck_resize(run->copies, ++run->copy_count * sizeof *copy);
        copy = memset(&run->copies[run->copy_count - 1], 0, sizeof *copy);
    }
    memcpy(&copy->head, &head, sizeof head);
    if (size >= sizeof head + sizeof(struct ck_entry))
        take_entry(copy, bytes + sizeof head, size - sizeof head);
}

void notices_receive(void *context)
{
    static char bytes[FY_NOTICE_BYTES];
    struct run *run = context;
    struct fy_notice notice;
    ssize_t size;
    for (int i = 0; i < MOST_AT_ONCE && (size = recv(run->notices, bytes, sizeof bytes, 0)) >= 0;
         i++) {
        memcpy(&notice, bytes, sizeof notice);
        if ((size_t)size < sizeof notice ||
            memcmp(notice.key, run->address.key, sizeof notice.key) != 0)
            continue;
        if (notice.kind == FY_NOTICE_JOURNAL)
            take_journal(run, bytes + sizeof notice, (size_t)size - sizeof notice);
        else if (notice.kind == FY_NOTICE_UNFOLLOWED)
            run->totals.unfollowed++;
        else if (run->totals.unfollowed > 0)
            run->totals.unfollowed--;
    }
}

void notices_close(struct run *run)
{
    if (run->notices >= 0)
        close(run->notices);
    for (struct journal_copy *copy = run->copies; run->copy_count > 0; copy++, run->copy_count--) {
        for (size_t i = 0; i < copy->entry_count; i++)
            ck_free(copy->entries[i]);
        ck_free(copy->entries);
    }
    ck_free(run->copies);
}
