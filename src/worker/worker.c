#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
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
#define MAX_IDLE 16
#define MAX_PACKET (UINT32_C(16) << 20)

const char worker_crashed[] = "crashed or ran out of memory";

size_t workers_count_stuck(struct workers *workers)
{
    size_t kept = 0;

    VEC_EACH (pid, &workers->abandoned) {
        if (waitpid(*pid, NULL, WNOHANG) == 0)
            workers->abandoned.items[kept++] = *pid;
    }
    return workers->abandoned.count = kept;
}

/* Not posix_spawn(), which waits for the exec: that blocks if hangdog's file system is down. */
static const char *spawn(struct worker *worker)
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
        exec_worker(socket, pipe_end);
    return worker->pid < 0 ? "could not be started for want of memory or processes" : NULL;
}

/* The socket is closed as the worker exits, so there is no point in waiting while it is open. */
static bool await_exit(const struct worker *worker, int *status)
{
    struct pollfd hangup = { worker->socket, 0, 0 };

    return poll(&hangup, 1, worker->failure ? POLL_MS : 4 * POLL_MS) == 1 &&
           subprocess_reap(worker->pid, status, SECOND);
}

/* Returns its status, or 0 if it had to be abandoned. */
static int end(struct worker *worker, struct workers *workers)
{
    int status = 0;

    alloc_cleanup_fd(&worker->pipe_end);
    if (worker->pid > 0) {
        kill(worker->pid, SIGKILL);
        if (!await_exit(worker, &status))
            VEC_PUSH(&workers->abandoned, worker->pid);
    }
    alloc_cleanup_fd(&worker->socket);
    free(worker->credentials.status);
    return status;
}

static struct worker take_idle(struct idle_workers *idle, size_t index)
{
    struct worker *slot = &idle->list.items[index], worker = *slot;

    memmove(slot, slot + 1, (--idle->list.count - index) * sizeof *slot);
    return worker;
}

/* An idle one may have been killed meanwhile, by its user or with a job whose group it has. */
static bool reuse(struct worker *worker, struct workers *workers, struct credentials credentials)
{
    for (size_t i = workers->idle ? workers->idle->list.count : 0; i-- > 0;) {
        if (!credentials_are_of_one_user(workers->idle->list.items[i].credentials, credentials))
            continue;

        struct worker idle = take_idle(workers->idle, i);
        if (poll(&(struct pollfd){ idle.socket, POLLIN, 0 }, 1, 0) == 0) {
            *worker = idle;
            return true;
        }
        end(&idle, workers);
    }
    return false;
}

/* The socket is empty, so this does not block. */
static const char *pass_descriptors(const struct worker *worker, const int *fds, size_t count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(LINK_MAX_FDS * sizeof(int))] = { 0 };
    size_t size = count * sizeof(int);
    struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = CMSG_SPACE(size) };
    struct cmsghdr *header = (struct cmsghdr *)control;

    *header = (struct cmsghdr){ CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS };
    memcpy(CMSG_DATA(header), fds, size);
    return sendmsg(worker->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 ? NULL
           : errno == EPIPE                                                    ? worker_crashed
                            : "could not be given its descriptors";
}

void worker_pass(struct worker *worker, const int *fds, size_t count)
{
    worker->failure = worker->failure ?: pass_descriptors(worker, fds, count);
}

void workers_prepare(struct workers *workers)
{
    if (spawn(&workers->spare)) {
        end(&workers->spare, workers);
        workers->spare.pid = 0;
    }
}

void worker_start(struct worker *worker, struct workers *workers, const struct worker_order *order)
{
    struct credentials credentials = *order->credentials;

    *worker = (struct worker){ .socket = -1, .pipe_end = -1 };
    if (workers_count_stuck(workers) >= MAX_ABANDONED) {
        worker->failure = "was not started, as earlier ones are still stuck";
    } else if (!reuse(worker, workers, credentials)) {
        if (workers->spare.pid)
            *worker = workers->spare;
        else
            worker->failure = spawn(worker);
        workers->spare.pid = 0;
        worker->credentials = credentials;
        worker->credentials.status = alloc_string(credentials.status);
    }
    worker->in = (struct wire){ .reading = true };
    worker->out = (struct wire){ 0 };
    worker->deadline = order->deadline;
    worker_pass(worker, order->fds, order->fd_count);
    wire_number(&worker->out, order->work, WORK_ENVIRONMENT);
    credentials_wire(&worker->out, &credentials);
}

bool worker_has_run(const struct worker *worker, struct counters *counters)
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
            idle = worker_has_run(worker, &counters) ? 0 : idle + POLL_MS * MILLISECOND;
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

static void keep_idle(const struct worker *worker, struct workers *workers)
{
    if (workers->idle->list.count == MAX_IDLE) {
        struct worker oldest = take_idle(workers->idle, 0);

        end(&oldest, workers);
    }
    VEC_PUSH(&workers->idle->list, *worker);
}

const char *worker_finish(struct worker *worker, struct workers *workers)
{
    const char *failure = worker->in.broken ? "sent nonsense" : worker->failure;

    wire_clear(&worker->in);
    wire_clear(&worker->out);
    if (!failure && workers->idle && !worker->credentials.is_secret) {
        keep_idle(worker, workers);
        return NULL;
    }

    int status = end(worker, workers);
    if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_NOT_STARTED)
        return "could not execute hangdog, load its libraries or give up its privilege";
    return failure;
}

void workers_clear(struct workers *workers)
{
    if (workers->spare.pid)
        end(&workers->spare, workers);
    workers_count_stuck(workers);
    VEC_FREE(&workers->abandoned);
}

void idle_workers_clear(struct idle_workers *idle)
{
    AUTO(workers_clear) struct workers workers = { 0 };

    VEC_EACH (worker, &idle->list)
        end(worker, &workers);
    VEC_FREE(&idle->list);
}
