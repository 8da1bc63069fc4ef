#include "check/report/text.h"

#include "base/numbers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ck_text ck_text_in(char *buffer, size_t capacity)
{
    *buffer = '\0';
    return (struct ck_text){buffer, capacity};
}

void ck_text_add(struct ck_text *text, const char *bytes, size_t size)
{
    size = fy_min(size, text->capacity - text->size - 1);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void ck_text_print(struct ck_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t room = text->capacity - text->size;
    int size = vsnprintf(text->bytes + text->size, room, format, arguments);
    va_end(arguments);
    if (size > 0)
        text->size += fy_min((size_t)size, room - 1);
}

/* Control characters, and those that end a line or change the direction of writing. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The size of the printable character at `bytes`, or 0. mbrtowc would obey the program's locale. */
static size_t printable_size(const unsigned char *bytes)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*bytes < 0x80)
        return !is_control(*bytes);
    size_t size = (*bytes >= 0xC0) * 2 + (*bytes >= 0xE0) + (*bytes >= 0xF0);
    uint32_t code = *bytes & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool valid = *bytes < 0xF8 && code >= least[size] && code <= 0x10FFFF &&
                 (code < 0xD800 || code > 0xDFFF);
    return valid && !is_control(code) ? size : 0;
}

void ck_text_add_harmless(struct ck_text *text, const char *foreign, size_t most)
{
    size_t end = text->size + most;
    while (*foreign && text->size < end && text->size + sizeof "\\xNN..." < text->capacity) {
        size_t size = printable_size((const unsigned char *)foreign);
        if (size)
            ck_text_add(text, foreign, size);
        else
            ck_text_print(text, "\\x%02x", (unsigned char)*foreign);
        foreign += fy_max(size, 1);
    }
    if (*foreign)
        ck_text_print(text, "...");
}

const char *ck_harmless(struct ck_text text, const char *foreign)
{
    ck_text_add_harmless(&text, foreign, text.capacity);
    return text.bytes;
}

/* By system call, since the shim would take a call of write for the program's. */
static bool write_all(int descriptor, const char *bytes, size_t size)
{
    while (size > 0) {
        long written = syscall(SYS_write, descriptor, bytes, size);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT}, 1, -1);
        else if (written == 0 || (written < 0 && errno != EINTR))
            return false;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return true;
}

bool ck_text_write(const struct ck_text *text, int descriptor)
{
    sigset_t pipe_signal;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
    sigpending(&pending);
    bool written = write_all(descriptor, text->bytes, text->size);
    if (!written && errno == EPIPE && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
    if (!sigismember(&before, SIGPIPE))
        pthread_sigmask(SIG_UNBLOCK, &pipe_signal, NULL);
    return written;
}
