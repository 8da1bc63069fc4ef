/* Calls that hand the program's data to the kernel. libc calls its own functions directly, so each
 * public name needs its own wrapper. */
#include "check/shim/listener.h"
#include "check/shim/next.h"

#include <aio.h>
#include <limits.h>
#include <mqueue.h>
#include <stdio.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

/* What the kernel does to the memory. */
#define LOADS false
#define STORES true

/* The prototype is for the names that libc declares only under _FORTIFY_SOURCE. */
#define WRAP(result, name, parameters, arguments, tell)                                            \
    FY_EXPORT result name parameters;                                                              \
    result name parameters                                                                         \
    {                                                                                              \
        if (ck_listener_wants_news())                                                              \
            (tell);                                                                                \
        return NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses): an argument list */    \
    }

static void items(const void *data, size_t size, size_t count, bool stores, const char *function)
{
    size_t total;
    if (!__builtin_mul_overflow(size, count, &total))
        ck_tell_access(data, total, stores, function);
}

static void vector(const struct iovec *parts, size_t count, bool stores, const char *function)
{
    for (size_t i = 0; parts && count <= IOV_MAX && i < count; i++)
        ck_tell_access(parts[i].iov_base, parts[i].iov_len, stores, function);
}

static void message(const struct msghdr *header, bool stores, const char *function)
{
    if (header)
        vector(header->msg_iov, header->msg_iovlen, stores, function);
}

static void messages(const struct mmsghdr *list, size_t count, bool stores, const char *function)
{
    for (size_t i = 0; list && i < count && i < IOV_MAX; i++)
        message(&list[i].msg_hdr, stores, function);
}

static void between_processes(pid_t process, const struct iovec *local, size_t local_count,
                              const struct iovec *remote, size_t remote_count, bool stores_locally,
                              const char *function)
{
    vector(local, local_count, stores_locally, function);
    if (process == getpid())
        vector(remote, remote_count, !stores_locally, function);
}

/* Findings name the function that the source calls, not the variant that the headers chose. */
// clang-format off
// NOLINTBEGIN(readability-redundant-declaration): WRAP declares all of its names
WRAP(ssize_t, read, (int file, void *data, size_t size), (file, data, size),
     ck_tell_access(data, size, STORES, "read"))
WRAP(ssize_t, __read_chk, (int file, void *data, size_t size, size_t room),
     (file, data, size, room), ck_tell_access(data, size, STORES, "read"))
WRAP(ssize_t, write, (int file, const void *data, size_t size), (file, data, size),
     ck_tell_access(data, size, LOADS, "write"))
WRAP(ssize_t, readv, (int file, const struct iovec *parts, int count), (file, parts, count),
     vector(parts, count, STORES, "readv"))
WRAP(ssize_t, writev, (int file, const struct iovec *parts, int count), (file, parts, count),
     vector(parts, count, LOADS, "writev"))

#define WRAP_POSITIONED(suffix, offset_type)                                                       \
    WRAP(ssize_t, pread##suffix, (int file, void *data, size_t size, offset_type at),              \
         (file, data, size, at), ck_tell_access(data, size, STORES, "pread"))                      \
    WRAP(ssize_t, __pread##suffix##_chk,                                                           \
         (int file, void *data, size_t size, offset_type at, size_t room),                         \
         (file, data, size, at, room), ck_tell_access(data, size, STORES, "pread"))                \
    WRAP(ssize_t, pwrite##suffix, (int file, const void *data, size_t size, offset_type at),       \
         (file, data, size, at), ck_tell_access(data, size, LOADS, "pwrite"))                      \
    WRAP(int, aio_read##suffix, (struct aiocb##suffix *request), (request),                        \
         ck_tell_access((void *)request->aio_buf, request->aio_nbytes, STORES, "aio_read"))        \
    WRAP(int, aio_write##suffix, (struct aiocb##suffix *request), (request),                       \
         ck_tell_access((void *)request->aio_buf, request->aio_nbytes, LOADS, "aio_write"))
WRAP_POSITIONED(, off_t)
WRAP_POSITIONED(64, off64_t)

#define WRAP_VECTORS(name, name_with_flags, offset_type, stores, shown)                            \
    WRAP(ssize_t, name, (int file, const struct iovec *parts, int count, offset_type at),          \
         (file, parts, count, at), vector(parts, count, stores, shown))                            \
    WRAP(ssize_t, name_with_flags,                                                                 \
         (int file, const struct iovec *parts, int count, offset_type at, int flags),              \
         (file, parts, count, at, flags), vector(parts, count, stores, shown "2"))
WRAP_VECTORS(preadv, preadv2, off_t, STORES, "preadv")
WRAP_VECTORS(preadv64, preadv64v2, off64_t, STORES, "preadv")
WRAP_VECTORS(pwritev, pwritev2, off_t, LOADS, "pwritev")
WRAP_VECTORS(pwritev64, pwritev64v2, off64_t, LOADS, "pwritev")

#define WRAP_STREAMS(suffix)                                                                       \
    WRAP(size_t, fread##suffix, (void *data, size_t size, size_t count, FILE *stream),             \
         (data, size, count, stream), items(data, size, count, STORES, "fread" #suffix))           \
    WRAP(size_t, __fread##suffix##_chk,                                                            \
         (void *data, size_t room, size_t size, size_t count, FILE *stream),                       \
         (data, room, size, count, stream), items(data, size, count, STORES, "fread" #suffix))     \
    WRAP(size_t, fwrite##suffix, (const void *data, size_t size, size_t count, FILE *stream),      \
         (data, size, count, stream), items(data, size, count, LOADS, "fwrite" #suffix))
WRAP_STREAMS()
WRAP_STREAMS(_unlocked)

WRAP(ssize_t, recv, (int file, void *data, size_t size, int flags), (file, data, size, flags),
     ck_tell_access(data, size, STORES, "recv"))
WRAP(ssize_t, __recv_chk, (int file, void *data, size_t size, size_t room, int flags),
     (file, data, size, room, flags), ck_tell_access(data, size, STORES, "recv"))
WRAP(ssize_t, recvfrom,
     (int file, void *data, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *peer_size),
     (file, data, size, flags, peer, peer_size), ck_tell_access(data, size, STORES, "recvfrom"))
WRAP(ssize_t, __recvfrom_chk,
     (int file, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG peer,
      socklen_t *peer_size),
     (file, data, size, room, flags, peer, peer_size),
     ck_tell_access(data, size, STORES, "recvfrom"))
WRAP(ssize_t, recvmsg, (int file, struct msghdr *header, int flags), (file, header, flags),
     message(header, STORES, "recvmsg"))
WRAP(int, recvmmsg,
     (int file, struct mmsghdr *list, unsigned count, int flags, struct timespec *timeout),
     (file, list, count, flags, timeout), messages(list, count, STORES, "recvmmsg"))
WRAP(ssize_t, send, (int file, const void *data, size_t size, int flags), (file, data, size, flags),
     ck_tell_access(data, size, LOADS, "send"))
WRAP(ssize_t, sendto,
     (int file, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
      socklen_t peer_size),
     (file, data, size, flags, peer, peer_size), ck_tell_access(data, size, LOADS, "sendto"))
WRAP(ssize_t, sendmsg, (int file, const struct msghdr *header, int flags), (file, header, flags),
     message(header, LOADS, "sendmsg"))
WRAP(int, sendmmsg, (int file, struct mmsghdr *list, unsigned count, int flags),
     (file, list, count, flags), messages(list, count, LOADS, "sendmmsg"))

WRAP(ssize_t, getrandom, (void *data, size_t size, unsigned flags), (data, size, flags),
     ck_tell_access(data, size, STORES, "getrandom"))
WRAP(int, getentropy, (void *data, size_t size), (data, size),
     ck_tell_access(data, size, STORES, "getentropy"))

#define WRAP_PROCESS(name, stores)                                                                 \
    WRAP(ssize_t, name,                                                                            \
         (pid_t process, const struct iovec *local, unsigned long local_count,                     \
          const struct iovec *remote, unsigned long remote_count, unsigned long flags),            \
         (process, local, local_count, remote, remote_count, flags),                               \
         between_processes(process, local, local_count, remote, remote_count, stores, #name))
WRAP_PROCESS(process_vm_readv, STORES)
WRAP_PROCESS(process_vm_writev, LOADS)

WRAP(int, msgsnd, (int queue, const void *data, size_t size, int flags), (queue, data, size, flags),
     ck_tell_access(data, sizeof(long) + size, LOADS, "msgsnd"))
WRAP(ssize_t, msgrcv, (int queue, void *data, size_t size, long type, int flags),
     (queue, data, size, type, flags), ck_tell_access(data, sizeof(long) + size, STORES, "msgrcv"))
WRAP(int, mq_send, (mqd_t queue, const char *data, size_t size, unsigned priority),
     (queue, data, size, priority), ck_tell_access(data, size, LOADS, "mq_send"))
WRAP(ssize_t, mq_receive, (mqd_t queue, char *data, size_t size, unsigned *priority),
     (queue, data, size, priority), ck_tell_access(data, size, STORES, "mq_receive"))
// NOLINTEND(readability-redundant-declaration)
// clang-format on
