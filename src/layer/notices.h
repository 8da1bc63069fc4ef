/* How a process reaches `clferry check` without a file: datagrams to a socket in the abstract
 * namespace. That needs no room on a disk and no permission, and no descriptor stays open.
 *
 * Anyone can see the socket's name, so each notice begins with a key that only the run knows. The
 * variable holds both. Nothing here allocates or takes a lock, so a child of vfork may call it. */
#ifndef FY_LAYER_NOTICES_H
#define FY_LAYER_NOTICES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#define FY_NOTICE_VARIABLE "CLFERRY_CHECK_NOTICES"

enum { FY_NOTICE_WORD = 16, FY_NOTICE_PARTS = 3, FY_NOTICE_BYTES = 1 << 16 };

/* As the variable spells it. All zero if there is no launcher. */
struct fy_notice_address {
    char name[FY_NOTICE_WORD], key[FY_NOTICE_WORD];
};

enum fy_notice_kind {
    FY_NOTICE_JOURNAL,     /* the head of a journal follows, and perhaps one of its entries */
    FY_NOTICE_UNFOLLOWED,  /* a process will run without the checker */
    FY_NOTICE_NOT_STARTED, /* takes back one FY_NOTICE_UNFOLLOWED */
};

struct fy_notice {
    char key[FY_NOTICE_WORD];
    uint64_t kind;
};

/* `text` is the value of the variable, or NULL. */
struct fy_notice_address fy_notice_address_in(const char *text);
socklen_t fy_notice_socket_name(const struct fy_notice_address *address, struct sockaddr_un *name);

/* Waits a second at most for a launcher that is behind, and only if `patient`. Keeps errno. */
bool fy_notice_send(const struct fy_notice_address *address, enum fy_notice_kind kind,
                    const struct iovec *parts, size_t count, bool patient);

#endif
