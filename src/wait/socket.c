/* Waits on sockets: where the peer is. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "wait/channel.h"
#include "wait/decode.h"
#include "wait/outsider.h"

static const tcp_socket_vec *load_tcp_sockets(struct open_files *files, pid_t tid)
{
    AUTO_FREE char *link = proc_link(AT_FDCWD, "/proc/%d/ns/net", tid);
    uint64_t namespace = link ? strtoull(link + strcspn(link, "0123456789"), NULL, 10) : 0;

    if (!namespace || namespace != files->tcp_namespace)
        tcp_list(tid, &files->tcp);
    files->tcp_namespace = namespace;
    return &files->tcp;
}

static char *spell_endpoint(const struct tcp_endpoint *end)
{
    char text[INET6_ADDRSTRLEN];

    if (IN6_IS_ADDR_V4MAPPED(&end->address))
        return alloc_format("%s:%" PRIu32,
                            inet_ntop(AF_INET, &end->address.s6_addr32[3], text, sizeof text),
                            end->port);
    return alloc_format("[%s]:%" PRIu32, inet_ntop(AF_INET6, &end->address, text, sizeof text),
                        end->port);
}

/* Each of these two names the socket and finds its peer, if the socket is of its family. */

static const struct tcp_socket *find_tcp(const struct waiter *waiter, uint64_t inode,
                                         uint64_t *peer)
{
    const struct tcp_socket *own =
        tcp_find(load_tcp_sockets(waiter->files, waiter->target->tid), inode);

    if (!own)
        return NULL;

    AUTO_FREE char *address = spell_endpoint(own->listening ? &own->local : &own->remote);
    waiter_name_object(waiter, "TCP %s %s", own->listening ? "listener on" : "connection to",
                       address);
    *peer = own->peer;
    return own;
}

unsigned socket_count_listeners(struct open_files *files, pid_t tid)
{
    AUTO_VEC pid_vec fds = { 0 };
    const tcp_socket_vec *sockets = load_tcp_sockets(files, tid);
    unsigned count = 0;

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid);
    VEC_EACH (fd, &fds) {
        const struct tcp_socket *own = tcp_find_open(sockets, tid, *fd);

        count += own && own->listening;
    }
    return count;
}

unsigned socket_find_port(struct open_files *files, pid_t tid, int fd)
{
    const struct tcp_socket *own = tcp_find_open(load_tcp_sockets(files, tid), tid, fd);

    return !own ? 0 : own->listening ? own->local.port : own->remote.port;
}

static bool has_inside_peer(struct open_files *files, struct file_id id,
                            const struct tcp_socket *own)
{
    struct handles openers =
        open_files_openers(files, (struct file_id){ id.device, own->peer }, SCOPE_JOB);

    VEC_EACH (opener, &openers) {
        if (!opener->outside)
            return true;
    }
    return false;
}

bool socket_has_outside_peer(struct open_files *files, pid_t tid)
{
    AUTO_VEC pid_vec fds = { 0 };

    if (!proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid))
        return true;
    VEC_EACH (fd, &fds) {
        struct file_id id;
        struct statx file;

        if (!open_files_stat_fd(tid, *fd, &id, &file) || !S_ISSOCK(file.stx_mode))
            continue;

        const struct tcp_socket *own = tcp_find(load_tcp_sockets(files, tid), id.inode);
        if (own && !own->listening && !has_inside_peer(files, id, own))
            return true;
    }
    return false;
}

static bool find_unix(const struct waiter *waiter, uint64_t inode, uint64_t *peer)
{
    const struct unix_socket *own = unix_sockets_find(&waiter->files->unix_sockets, inode);

    if (!own)
        return false;
    if (own->name)
        waiter_name_object(waiter, "Unix socket %s", own->name);
    else
        waiter_name_object(waiter, "Unix socket:[%" PRIu64 "]", inode);
    *peer = own->peer;
    return true;
}

static duration ask_timeout(const struct waiter *waiter, int fd, enum socket_timeout which)
{
    return waiter->files->socket_timeout(waiter->files->context, waiter->target->process->pid, fd,
                                         which);
}

static void add_call_timeout(const struct waiter *waiter, int fd, enum direction direction)
{
    duration timeout =
        ask_timeout(waiter, fd, direction == DIRECTION_IN ? TIMEOUT_RECEIVE : TIMEOUT_SEND);

    if (timeout == SOCKOPT_UNKNOWN)
        waiter->wait->may_time_out = true;
    else if (timeout)
        wait_widen(waiter->wait, REACH_OUTSIDE);
}

/* Data that the peer does not take fails the connection, whichever call waits on it. */
static void add_tcp_limit(const struct waiter *waiter, int fd, const struct tcp_socket *tcp)
{
    struct wait *wait = waiter->wait;
    duration limit = ask_timeout(waiter, fd, TIMEOUT_TCP_USER);

    if (limit == SOCKOPT_UNKNOWN)
        wait->may_time_out |= tcp->has_unsent;
    else if (limit && (!wait->limit || limit < wait->limit))
        wait->limit = limit;
}

/* Only that host's snapshot can tell whether the far end is the job's own. */
static void depend_on_other_host(struct wait *wait, uint64_t far_end)
{
    wait->only_peers_are_outside |= wait->reach < REACH_OUTSIDE;
    wait->reach = REACH_OUTSIDE;
    wait_add_holder(wait, (struct holder){ .kind = HOLDER_ANYONE, .task = far_end });
}

static void note_silence(const struct waiter *waiter, const struct tcp_socket *tcp)
{
    struct tcp_total total = tcp_totals_find(&waiter->files->tcp_totals, tcp->inode);
    struct peer *peer = &waiter->wait->peer;

    if (!total.inode || (peer->address && MIN(peer->silent_for, peer->sent_ago) <=
                                              MIN(total.received_ago, total.sent_ago)))
        return;
    alloc_replace(&peer->address, spell_endpoint(&tcp->remote));
    peer->silent_for = total.received_ago;
    peer->sent_ago = total.sent_ago;
}

/* Another user's descriptors are hidden, but a server's account mostly runs only that server. */
static void name_hidden_peer(const struct waiter *waiter, const struct tcp_socket *tcp,
                             uint64_t far_end)
{
    VEC_EACH (holder, &waiter->wait->holders) {
        if (holder->kind == HOLDER_OUTSIDE && !holder->id && holder->task == far_end)
            holder->program = outsider_find_only_program(waiter->files, tcp->peer_user);
    }
}

void socket_add(const struct waiter *waiter, int fd, struct file_id id, enum direction direction)
{
    uint64_t peer = 0;
    bool is_unix = find_unix(waiter, id.inode, &peer);
    const struct tcp_socket *tcp = is_unix ? NULL : find_tcp(waiter, id.inode, &peer);
    uint64_t far_end = tcp && tcp->is_steady ? tcp_mark(&tcp->remote, &tcp->local) : 0;

    if (!is_unix && !tcp)
        waiter_name_object(waiter, "socket:[%" PRIu64 "]", id.inode);
    if (tcp && tcp->listening) {
        depend_on_other_host(waiter->wait, ANY_CLIENT);
        return;
    }
    if (tcp && waiter->files->wants_clues && !(peer && has_inside_peer(waiter->files, id, tcp)))
        note_silence(waiter, tcp);
    if (!peer && !far_end) {
        waiter_depend_on_anyone(waiter);
        return;
    }
    wait_widen(waiter->wait, REACH_JOB);
    if (peer)
        channel_add_holders(waiter, &(struct channel_end){ { id.device, peer },
                                                           .access = S_IRUSR,
                                                           .mark = far_end,
                                                           .is_socket = true });
    else
        depend_on_other_host(waiter->wait, far_end);
    if (tcp && peer && waiter->files->wants_clues && waiter->files->search_machine &&
        tcp->peer_user != geteuid())
        name_hidden_peer(waiter, tcp, far_end);
    if (direction != DIRECTION_EITHER)
        add_call_timeout(waiter, fd, direction);
    if (tcp)
        add_tcp_limit(waiter, fd, tcp);
}
