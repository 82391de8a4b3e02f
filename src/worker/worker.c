#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/subprocess.h"
#include "sample/thread.h"
#include "worker/exec.h"

/* A worker that computes may be reading large debug files. One that sleeps this long is stuck. */
#define STUCK_AFTER (3 * SECOND)
#define POLL_MS 250
#define MAX_ABANDONED 3
#define MAX_PACKET (UINT32_C(16) << 20)

const char worker_crashed[] = "crashed or ran out of memory";

static void reap(struct workers *workers)
{
    size_t kept = 0;

    VEC_EACH (pid, &workers->abandoned) {
        if (waitpid(*pid, NULL, WNOHANG) == 0)
            workers->abandoned.items[kept++] = *pid;
    }
    workers->abandoned.count = kept;
}

/* Not posix_spawn(), which waits for the exec: that blocks if hangdog's file system is down. */
static const char *spawn(struct worker *worker, const struct worker_order *order)
{
    int sockets[2] = { -1, -1 }, ends[2] = { -1, -1 };
    bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                     pipe2(ends, O_CLOEXEC) == 0;
    AUTO_CLOSE int socket = sockets[1];
    AUTO_CLOSE int pipe_end = ends[0];

    worker->socket = sockets[0];
    worker->pipe_end = ends[1];
    if (!connected)
        return "could not be started for want of descriptors";
    worker->pid = fork();
    if (worker->pid == 0)
        exec_worker(socket, pipe_end, order->fds, order->fd_count);
    return worker->pid < 0 ? "could not be started for want of memory or processes" : NULL;
}

void worker_start(struct worker *worker, struct workers *workers, const struct worker_order *order)
{
    struct credentials credentials = *order->credentials;

    *worker = (struct worker){
        .in.reading = true, .socket = -1, .pipe_end = -1, .deadline = order->deadline
    };
    reap(workers);
    worker->failure = workers->abandoned.count < MAX_ABANDONED
                          ? spawn(worker, order)
                          : "was not started, as earlier ones are still stuck";
    wire_number(&worker->out, order->work, WORK_ENVIRONMENT);
    credentials_wire(&worker->out, &credentials);
}

static bool has_run(const struct worker *worker, struct counters *counters)
{
    AUTO_CLOSE int tasks = thread_open_tasks(worker->pid);
    struct proc_stat stat;
    bool still = thread_is_still(tasks, worker->pid, counters);

    thread_read_counters(tasks, worker->pid, counters);
    return !still || (proc_read_stat(worker->pid, worker->pid, &stat) && stat.state == 'R');
}

/* Moves `size` bytes in the direction of `event`, unless the worker fails first. */
static bool exchange(struct worker *worker, short event, void *bytes, size_t size)
{
    struct counters counters = { 0 };
    duration idle = 0;

    while (size > 0 && !worker->failure) {
        ssize_t moved = event == POLLIN
                            ? recv(worker->socket, bytes, size, MSG_DONTWAIT)
                            : send(worker->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            bytes = (char *)bytes + moved;
            size -= (size_t)moved;
        } else if (moved == 0 || errno != EAGAIN) {
            worker->failure = worker_crashed;
        } else if (poll(&(struct pollfd){ worker->socket, event, 0 }, 1, POLL_MS) == 0) {
            idle = has_run(worker, &counters) ? 0 : idle + POLL_MS * MILLISECOND;
        }
        if (idle >= STUCK_AFTER)
            worker->failure = "got stuck on the job's memory or files";
        else if (duration_now() > worker->deadline)
            worker->failure = "ran out of time";
    }
    return !worker->failure;
}

void worker_send(struct worker *worker)
{
    uint32_t size = (uint32_t)worker->out.size;

    exchange(worker, POLLOUT, &size, sizeof size);
    exchange(worker, POLLOUT, worker->out.data, size);
    worker->out.size = 0;
}

bool worker_receive(struct worker *worker)
{
    uint32_t size;

    if (worker->in.broken || !exchange(worker, POLLIN, &size, sizeof size))
        return false;
    worker->in.broken = size > MAX_PACKET;
    if (worker->in.broken)
        return false;
    wire_expect(&worker->in, size);
    return exchange(worker, POLLIN, worker->in.data, size);
}

/* The socket is closed as the worker exits, so there is no point in waiting while it is open. */
static bool await_exit(const struct worker *worker, int *status)
{
    struct pollfd hangup = { worker->socket, 0, 0 };

    return poll(&hangup, 1, worker->failure ? POLL_MS : 4 * POLL_MS) == 1 &&
           subprocess_reap(worker->pid, status, SECOND);
}

const char *worker_finish(struct worker *worker, struct workers *workers)
{
    int status = 0;

    alloc_cleanup_fd(&worker->pipe_end);
    if (worker->pid > 0) {
        kill(worker->pid, SIGKILL);
        if (!await_exit(worker, &status))
            VEC_PUSH(&workers->abandoned, worker->pid);
    }
    alloc_cleanup_fd(&worker->socket);
    wire_clear(&worker->in);
    wire_clear(&worker->out);
    if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_NOT_STARTED)
        return "could not execute hangdog, load its libraries or give up its privilege";
    return worker->in.broken ? "sent nonsense" : worker->failure;
}

void workers_clear(struct workers *workers)
{
    reap(workers);
    VEC_FREE(&workers->abandoned);
}
