#include "job/peers.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/tcp.h"
#include "os/unix_sockets.h"

#define MAX_DESCRIPTORS 4096 /* of the job's; a crowd can have millions */

typedef VEC(uint64_t) inode_vec;

/* Returns how many descriptors it has. */
static size_t list_sockets(pid_t pid, inode_vec *inodes)
{
    AUTO_VEC pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", pid);
    VEC_EACH (fd, &fds) {
        uint64_t inode = proc_socket_inode(pid, *fd);

        if (inode)
            VEC_PUSH(inodes, inode);
    }

    return fds.count;
}

/* Sorted: the other ends of the members' sockets, where no member has those too. */
static inode_vec list_far_ends(pid_t root, const job_member_vec *members)
{
    AUTO(unix_sockets_clear) struct unix_sockets unix_sockets = { 0 };
    AUTO_VEC tcp_socket_vec tcp_sockets = { 0 };
    AUTO_VEC inode_vec own = { 0 };
    inode_vec far_ends = { 0 };

    for (size_t i = 0, listed = 0; i < members->count && listed < MAX_DESCRIPTORS; i++)
        listed += list_sockets(members->items[i].pid, &own);
    VEC_SORT(&own, vec_compare_uint64);
    if (own.count > 0)
        tcp_list(root, &tcp_sockets);
    VEC_EACH (inode, &own) {
        const struct tcp_socket *tcp = tcp_find(&tcp_sockets, *inode);
        const struct unix_socket *local = tcp ? NULL : unix_sockets_find(&unix_sockets, *inode);
        uint64_t peer = tcp ? tcp->peer : local ? local->peer : 0;

        if (peer && !VEC_FIND(&own, &peer, vec_compare_uint64))
            VEC_PUSH(&far_ends, peer);
    }
    VEC_SORT(&far_ends, vec_compare_uint64);
    return far_ends;
}

static bool have_same_user(pid_t one, pid_t other)
{
    AUTO_FREE char *first = proc_status(one);
    AUTO_FREE char *second = proc_status(other);

    return first && second && proc_number(first, "Uid:", 10) == proc_number(second, "Uid:", 10);
}

static bool has_any(pid_t pid, const inode_vec *wanted)
{
    AUTO_VEC inode_vec inodes = { 0 };

    list_sockets(pid, &inodes);
    VEC_EACH (inode, &inodes) {
        if (VEC_FIND(wanted, inode, vec_compare_uint64))
            return true;
    }
    return false;
}

void peers_find(struct job *job)
{
    AUTO_VEC job_member_vec members = { 0 };
    AUTO_VEC pid_vec pids = { 0 };
    struct proc_stat stat;

    job_list(job, &members);
    job->peers.count = 0;

    AUTO_VEC inode_vec far_ends = list_far_ends(job->root, &members);
    if (far_ends.count > 0)
        proc_list(AT_FDCWD, &pids, "/proc");
    VEC_EACH (pid, &pids) {
        if (!VEC_FIND(&members, pid, proc_compare_pids) && proc_read_stat(*pid, *pid, &stat) &&
            stat.start_time >= job->root_start_time && have_same_user(*pid, job->root) &&
            has_any(*pid, &far_ends))
            VEC_PUSH(&job->peers, (struct job_member){ *pid, stat.start_time, .ppid = stat.ppid });
    }
    VEC_SORT(&job->peers, proc_compare_pids);
}
