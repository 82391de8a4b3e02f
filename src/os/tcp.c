#include "os/tcp.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/proc.h"

#define SOCKET_LINK "socket:["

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
    socket->inode = strtoull(fields[INODE], NULL, 10);
    return parse_endpoint(fields[LOCAL], &socket->local) &&
           parse_endpoint(fields[REMOTE], &socket->remote);
}

static int compare_inodes(const void *a, const void *b)
{
    return COMPARE(((const struct tcp_socket *)a)->inode, ((const struct tcp_socket *)b)->inode);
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

static bool same_endpoint(const struct tcp_endpoint *a, const struct tcp_endpoint *b)
{
    return a->port == b->port && IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

/* A connection that has not been accepted is its listener's. */
uint64_t tcp_find_peer(const tcp_socket_vec *sockets, const struct tcp_socket *own)
{
    const struct tcp_socket *peer = NULL, *listener = NULL;

    VEC_EACH (other, sockets) {
        if (same_endpoint(&other->local, &own->remote) &&
            same_endpoint(&other->remote, &own->local))
            peer = other;
        if (other->listening && other->local.port == own->remote.port)
            listener = other;
    }
    return !peer ? 0 : peer->inode ?: listener ? listener->inode : 0;
}

const struct tcp_socket *tcp_find_open(const tcp_socket_vec *sockets, pid_t tid, int fd)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);

    if (!link || !text_starts_with(link, SOCKET_LINK))
        return NULL;

    struct tcp_socket key = { .inode = strtoull(link + strlen(SOCKET_LINK), NULL, 10) };
    return VEC_FIND(sockets, &key, compare_inodes);
}

struct tcp_connections tcp_count_connections(const tcp_socket_vec *sockets, pid_t tid)
{
    pid_vec fds = { 0 };
    struct tcp_connections count = { .are_known = proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid) };

    VEC_EACH (fd, &fds) {
        const struct tcp_socket *socket = tcp_find_open(sockets, tid, *fd);

        if (!socket || socket->listening)
            continue;
        if (tcp_find_peer(sockets, socket))
            count.local++;
        else
            count.remote++;
    }
    VEC_FREE(&fds);
    return count;
}
