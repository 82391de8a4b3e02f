#include "sample/connections.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/tcp.h"

#define MAX_DESCRIPTORS 1024 /* of each process; a wait for one beyond them stays in doubt */

static void sample_process(struct process *process, const tcp_socket_vec *sockets)
{
    pid_t tid = process->sample.live_tid;
    AUTO_VEC pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid);
    fds.count = MIN(fds.count, MAX_DESCRIPTORS);
    VEC_EACH (fd, &fds) {
        const struct tcp_socket *socket = tcp_find_open(sockets, tid, *fd);

        if (socket && socket->is_steady)
            VEC_PUSH(&process->connections, tcp_mark(&socket->local, &socket->remote));
    }
}

void connections_sample(struct snapshot *snapshot)
{
    AUTO_VEC tcp_socket_vec sockets = { 0 };

    tcp_list(snapshot->scope.root, &sockets);
    VEC_EACH (process, &snapshot->processes) {
        process->connections.count = 0;
        if (process->never_spins && process->sample.live_tid)
            sample_process(process, &sockets);
    }
}
