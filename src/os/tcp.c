#include "os/tcp.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/proc.h"

/* "0100007F:1F90": the address is 32-bit words in the machine's order. */
static bool parse_endpoint(const char *text, struct tcp_endpoint *endpoint)
{
    enum {
        WORD_DIGITS = 8
    };
    size_t words = text ? strcspn(text, ":") / WORD_DIGITS : 0;

    if ((words != 1 && words != 4) || text[words * WORD_DIGITS] != ':')
        return false;
    *endpoint = (struct tcp_endpoint){ .address.s6_addr32[2] = htonl(UINT16_MAX) };
    for (size_t i = 4 - words; i < 4; i++, text += WORD_DIGITS) {
        char word[WORD_DIGITS + 1] = "";
        endpoint->address.s6_addr32[i] =
            (uint32_t)strtoul(memcpy(word, text, WORD_DIGITS), NULL, 16);
    }
    endpoint->port = (uint32_t)strtoul(text + 1, NULL, 16);
    return true;
}

static bool parse_line(char *line, struct tcp_socket *socket)
{
    enum {
        LOCAL = 1,
        REMOTE = 2,
        STATE = 3,
        QUEUES = 4,
        RETRANSMITS = 6,
        USER = 7,
        INODE = 9
    };
    char *fields[INODE + 1], *rest;

    ARRAY_EACH (field, fields)
        *field = strtok_r(field == fields ? line : NULL, " ", &rest);
    if (!fields[INODE])
        return false;
    socket->listening = strtol(fields[STATE], NULL, 16) == TCP_LISTEN;
    socket->has_unsent = strtoul(fields[QUEUES], NULL, 16) > 0;
    socket->is_steady = strtol(fields[STATE], NULL, 16) == TCP_ESTABLISHED &&
                        strtoul(fields[RETRANSMITS], NULL, 16) == 0;
    socket->user = (uid_t)strtoul(fields[USER], NULL, 10);
    socket->inode = strtoull(fields[INODE], NULL, 10);
    return parse_endpoint(fields[LOCAL], &socket->local) &&
           parse_endpoint(fields[REMOTE], &socket->remote);
}

static int compare_endpoints(const struct tcp_endpoint *a, const struct tcp_endpoint *b)
{
    return COMPARE(a->port, b->port) ?: memcmp(&a->address, &b->address, sizeof a->address);
}

/* Listeners are told apart only by their ports. */
static int compare_addresses(const void *left, const void *right)
{
    const struct tcp_socket *a = left, *b = right;

    if (a->listening || b->listening)
        return COMPARE(a->listening, b->listening) ?: COMPARE(a->local.port, b->local.port);
    return compare_endpoints(&a->local, &b->local) ?: compare_endpoints(&a->remote, &b->remote);
}

static int compare_inodes(const void *left, const void *right)
{
    const struct tcp_socket *a = left, *b = right;
    return COMPARE(a->inode, b->inode);
}

/* A connection that has not been accepted is its listener's. */
static void find_peers(tcp_socket_vec *sockets)
{
    VEC_SORT(sockets, compare_addresses);
    VEC_EACH (own, sockets) {
        struct tcp_socket wanted = { .local = own->remote, .remote = own->local };
        const struct tcp_socket *peer = VEC_FIND(sockets, &wanted, compare_addresses);

        wanted.listening = true;
        if (peer && !peer->inode)
            peer = VEC_FIND(sockets, &wanted, compare_addresses);
        own->peer = peer ? peer->inode : 0;
        own->peer_user = peer ? peer->user : 0;
    }
}

void tcp_list(pid_t tid, tcp_socket_vec *sockets)
{
    static const char *const names[] = { "tcp", "tcp6" };

    sockets->count = 0;
    ARRAY_EACH (file, names) {
        AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc/%d/net/%s", tid, *file);
        struct tcp_socket socket;

        for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
            if (parse_line(line, &socket))
                VEC_PUSH(sockets, socket);
        }
    }
    find_peers(sockets);
    VEC_SORT(sockets, compare_inodes);
}

static uint64_t hash_endpoint(uint64_t hash, const struct tcp_endpoint *end)
{
    return hash_number(hash_bytes(hash, &end->address, sizeof end->address), end->port);
}

uint64_t tcp_mark(const struct tcp_endpoint *local, const struct tcp_endpoint *remote)
{
    return hash_endpoint(hash_endpoint(HASH_START, local), remote);
}

const struct tcp_socket *tcp_find(const tcp_socket_vec *sockets, uint64_t inode)
{
    return VEC_FIND(sockets, &(struct tcp_socket){ .inode = inode }, compare_inodes);
}

const struct tcp_socket *tcp_find_open(const tcp_socket_vec *sockets, pid_t tid, int fd)
{
    uint64_t inode = proc_socket_inode(tid, fd);

    return inode ? tcp_find(sockets, inode) : NULL;
}

struct tcp_connections tcp_count_connections(const tcp_socket_vec *sockets, pid_t tid)
{
    AUTO_VEC pid_vec fds = { 0 };
    struct tcp_connections count = { .are_known = proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid) };

    VEC_EACH (fd, &fds) {
        const struct tcp_socket *socket = tcp_find_open(sockets, tid, *fd);

        if (!socket || socket->listening)
            continue;
        if (socket->peer)
            count.local++;
        else
            count.remote++;
    }
    return count;
}
