#include "check/core/support/lines.h"

#include "check/core/support/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The system writes as much as is asked for, at a cost, and the wanted line often comes early. */
enum { READ_BYTES = 2048, LONGEST_LINE = 2 * PATH_MAX };

/* System calls are made directly, since the shim would report them back to us. */
void ck_read_lines(const char *path, bool (*take)(char *line, void *data), void *data)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char *text = ck_resize(NULL, LONGEST_LINE + READ_BYTES);
    size_t size = 0;
    for (bool more = true; more && size <= LONGEST_LINE;) {
        long got = syscall(SYS_read, file, text + size, READ_BYTES);
        more = got > 0;
        size += more ? (size_t)got : 0;
        char *line = text;
        for (char *end; more && (end = memchr(line, '\n', size)); line = end + 1) {
            *end = '\0';
            size -= (size_t)(end + 1 - line);
            more = take(line, data);
        }
        memmove(text, line, size);
    }
    ck_free(text);
    syscall(SYS_close, file);
}
