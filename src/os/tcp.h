/* TCP sockets, as /proc lists them. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

struct tcp_endpoint {
    struct in6_addr address; /* IPv4 in its mapped form, since either end may see it so */
    uint32_t port;
};

struct tcp_socket {
    struct tcp_endpoint local, remote;
    bool listening;
    bool is_steady;        /* it is established, and retransmits nothing */
    bool has_unsent;       /* data that the peer has yet to acknowledge */
    uint64_t inode;        /* 0 until it is accepted */
    uid_t user, peer_user; /* who made each end; the latter only if there is a `peer` */
    uint64_t peer;         /* the inode of the other end, or 0 if that is not in this namespace */
};
typedef VEC(struct tcp_socket) tcp_socket_vec;

/* Replaces `sockets` with those of the thread's network namespace, by inode. */
void tcp_list(pid_t tid, tcp_socket_vec *sockets);

/* NULL if there is none. */
const struct tcp_socket *tcp_find(const tcp_socket_vec *sockets, uint64_t inode);

/* Names the end at `local` of a connection to `remote`, the same on any host. */
uint64_t tcp_mark(const struct tcp_endpoint *local, const struct tcp_endpoint *remote);

/* The socket that a thread has open as `fd`, or NULL. */
const struct tcp_socket *tcp_find_open(const tcp_socket_vec *sockets, pid_t tid, int fd);

/* How many connections a process has open, by where their other ends are. */
struct tcp_connections {
    bool are_known;
    unsigned local, remote;
};
struct tcp_connections tcp_count_connections(const tcp_socket_vec *sockets, pid_t tid);
