#include "os/tcp.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/alloc.h"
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
        INODE = 9
    };
    char *fields[INODE + 1], *rest;

    ARRAY_EACH (field, fields)
        *field = strtok_r(field == fields ? line : NULL, " ", &rest);
    if (!fields[INODE])
        return false;
    socket->listening = strtol(fields[STATE], NULL, 16) == TCP_LISTEN;
    socket->has_unsent = strtoul(fields[QUEUES], NULL, 16) > 0;
    socket->inode = strtoull(fields[INODE], NULL, 10);
    return parse_endpoint(fields[LOCAL], &socket->local) &&
           parse_endpoint(fields[REMOTE], &socket->remote);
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

static const struct tcp_socket *find_socket(const tcp_socket_vec *sockets, pid_t tid, int fd)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);

    if (!link || !text_starts_with(link, SOCKET_LINK))
        return NULL;

    uint64_t inode = strtoull(link + strlen(SOCKET_LINK), NULL, 10);
    VEC_EACH (socket, sockets) {
        if (socket->inode == inode)
            return socket;
    }
    return NULL;
}

struct tcp_connections tcp_count_connections(const tcp_socket_vec *sockets, pid_t tid)
{
    pid_vec fds = { 0 };
    struct tcp_connections count = { .are_known = proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid) };

    VEC_EACH (fd, &fds) {
        const struct tcp_socket *socket = find_socket(sockets, tid, *fd);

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
