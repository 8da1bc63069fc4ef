#include "layer/notices.h"

#include "layer/descriptors.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

struct fy_notice_address fy_notice_address_in(const char *text)
{
    struct fy_notice_address address = {{0}};
    if (text && strlen(text) == sizeof address)
        memcpy(&address, text, sizeof address);
    return address;
}

socklen_t fy_notice_socket_name(const struct fy_notice_address *address, struct sockaddr_un *name)
{
    static const char prefix[] = "clferry-";
    *name = (struct sockaddr_un){AF_UNIX};
    char *end = mempcpy(stpcpy(name->sun_path + 1, prefix), address->name, sizeof address->name);
    return (socklen_t)(end - (char *)name);
}

struct sending {
    struct msghdr message;
    int flags;
};

/* By system call, since the shim would take these for the program's. */
static int send_once(void *context)
{
    const struct sending *sending = context;
    long channel = syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (channel < 0)
        return errno;
    setsockopt((int)channel, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    long sent =
        TEMP_FAILURE_RETRY(syscall(SYS_sendmsg, channel, &sending->message, sending->flags));
    int cause = sent < 0 ? errno : 0;
    syscall(SYS_close, channel);
    return cause;
}

bool fy_notice_send(const struct fy_notice_address *address, enum fy_notice_kind kind,
                    const struct iovec *parts, size_t count, bool patient)
{
    if (!*address->name || count > FY_NOTICE_PARTS)
        return false;
    struct fy_notice notice = {.kind = kind};
    memcpy(notice.key, address->key, sizeof notice.key);
    struct iovec all[1 + FY_NOTICE_PARTS] = {{&notice, sizeof notice}};
    for (size_t i = 0; i < count; i++)
        all[1 + i] = parts[i];
    struct sockaddr_un name;
    struct sending sending = {{&name, fy_notice_socket_name(address, &name), all, 1 + count},
                              MSG_NOSIGNAL | (patient ? 0 : MSG_DONTWAIT)};
    int program_errno = errno;
    int cause = fy_with_descriptor(send_once, &sending);
    errno = program_errno;
    return cause == 0;
}
