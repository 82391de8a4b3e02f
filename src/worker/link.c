#include "worker/link.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

void link_send(struct wire *out)
{
    uint32_t size = (uint32_t)out->size;
    struct iovec parts[] = { { &size, sizeof size }, { out->data, size } };

    if (size > 0 && writev(LINK_SOCKET, parts, 2) != (ssize_t)(sizeof size + size))
        _exit(EXIT_FAILURE);
    out->size = 0;
}

/* A stop, or a frozen cgroup, cuts even MSG_WAITALL short. */
static void receive(void *bytes, size_t size)
{
    for (ssize_t got; size > 0; size -= (size_t)got, bytes = (char *)bytes + got) {
        got = recv(LINK_SOCKET, bytes, size, MSG_WAITALL);
        if (got <= 0)
            _exit(EXIT_FAILURE);
    }
}

void link_receive(struct wire *in)
{
    uint32_t size;

    receive(&size, sizeof size);
    wire_expect(in, size);
    receive(in->data, size);
}

void link_receive_order(struct wire *in, struct link_fds *fds)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds->items)];
    char first;
    struct msghdr message = { .msg_iov = &(struct iovec){ &first, 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };

    if (recvmsg(LINK_SOCKET, &message, 0) != 1 || (message.msg_flags & MSG_CTRUNC))
        _exit(EXIT_FAILURE);

    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    fds->count = header ? (header->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (header)
        memcpy(fds->items, CMSG_DATA(header), fds->count * sizeof(int));
    link_receive(in);
}

bool link_die_with_watcher(void)
{
    return fcntl(LINK_PIPE, F_SETOWN, getpid()) == 0 && fcntl(LINK_PIPE, F_SETSIG, SIGKILL) == 0 &&
           fcntl(LINK_PIPE, F_SETFL, O_ASYNC) == 0 &&
           poll(&(struct pollfd){ LINK_PIPE, POLLIN, 0 }, 1, 0) == 0;
}
