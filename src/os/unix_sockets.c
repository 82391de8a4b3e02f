#include "os/unix_sockets.h"

#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>

#include "base/alloc.h"

/* To answer for one socket, the kernel goes through them all. After so many, all are asked for. */
#define FEW_QUESTIONS 16
#define REPLY_SIZE 32768 /* the most that netlink sends at once */

static struct unix_socket parse_socket(struct nlmsghdr *header)
{
    struct unix_diag_msg *body = NLMSG_DATA(header);
    struct unix_socket socket = { .inode = body->udiag_ino };
    ssize_t left = (ssize_t)header->nlmsg_len - (ssize_t)NLMSG_LENGTH(sizeof *body);

    for (struct rtattr *at = (void *)(body + 1); RTA_OK(at, left); at = RTA_NEXT(at, left)) {
        const char *data = RTA_DATA(at);
        int size = (int)RTA_PAYLOAD(at);

        /* An abstract name starts with a NUL. */
        if (at->rta_type == UNIX_DIAG_NAME && size > 0)
            alloc_replace(&socket.name, alloc_format("%c%.*s", *data ?: '@', size - 1, data + 1));
        if (at->rta_type == UNIX_DIAG_PEER && size == sizeof(uint32_t))
            socket.peer = *(const uint32_t *)data;
    }
    return socket;
}

/* Each part of the answer is ready once the one before has been read. */
static void receive_sockets(struct unix_sockets *sockets, int kernel)
{
    AUTO_FREE void *reply = alloc_resize(NULL, REPLY_SIZE, 1);

    for (ssize_t left; (left = recv(kernel, reply, REPLY_SIZE, MSG_DONTWAIT)) > 0;) {
        for (struct nlmsghdr *at = reply; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
            if (at->nlmsg_type == SOCK_DIAG_BY_FAMILY)
                VEC_PUSH(&sockets->known, parse_socket(at));
        }
    }
    VEC_SORT(&sockets->known, vec_compare_uint64);
}

/* For all of them if `inode` is 0. */
static void ask(struct unix_sockets *sockets, uint64_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        { .nlmsg_len = sizeof request,
          .nlmsg_type = SOCK_DIAG_BY_FAMILY,
          .nlmsg_flags = NLM_F_REQUEST | (inode ? 0 : NLM_F_DUMP) },
        { .sdiag_family = AF_UNIX,
          .udiag_states = UINT32_MAX,
          .udiag_ino = (uint32_t)inode,
          .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
          .udiag_cookie = { UINT32_MAX, UINT32_MAX } },
    };
    AUTO_CLOSE int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

    if (kernel >= 0 && send(kernel, &request, sizeof request, 0) >= 0)
        receive_sockets(sockets, kernel);
}

const struct unix_socket *unix_sockets_find(struct unix_sockets *sockets, uint64_t inode)
{
    const struct unix_socket key = { .inode = inode };

    if (sockets->questions <= FEW_QUESTIONS && !VEC_FIND(&sockets->known, &key, vec_compare_uint64))
        ask(sockets, sockets->questions++ < FEW_QUESTIONS ? inode : 0);
    return VEC_FIND(&sockets->known, &key, vec_compare_uint64);
}

void unix_sockets_clear(struct unix_sockets *sockets)
{
    VEC_EACH (socket, &sockets->known)
        free(socket->name);
    VEC_FREE(&sockets->known);
}
