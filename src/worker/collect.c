#include "worker/collect.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/privilege.h"
#include "os/proc.h"
#include "os/subprocess.h"
#include "sample/sockopt.h"
#include "sample/thread.h"
#include "worker/wire.h"

/* A worker that computes may be reading large debug files. One that sleeps this long is stuck. */
#define STUCK_AFTER (3 * SECOND)
#define PULSE_MS 250
#define MAX_ABANDONED 3

const char worker_crashed[] = "crashed or ran out of memory";

struct worker {
    struct examination *examination;
    pid_t pid;
    int socket, lifeline;
    duration deadline;
    struct wire wire;
    VEC(const struct stack *) stacks;
    struct capture_answer answer;
    bool done;
    const char *failure;
};

static bool is_needed(const struct examination *examination, int fd)
{
    VEC_EACH (target, &examination->targets) {
        if (fd == target->tasks || fd == target->memory_fd || fd == target->maps_fd)
            return true;
    }
    return false;
}

/* An abandoned worker must not keep anyone's pipe open. */
static void close_others(const struct examination *examination, int socket, int lifeline)
{
    pid_vec fds = { 0 };

    proc_list(AT_FDCWD, &fds, "/proc/self/fd");
    VEC_EACH (fd, &fds) {
        if (*fd != socket && *fd != lifeline && !is_needed(examination, *fd))
            close(*fd);
    }
    VEC_FREE(&fds);

    /* Whatever a library prints must not land in a file that it opens later. */
    for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR);
}

/*
 * Without cap_kill the watcher cannot signal a worker of another user, not even by its own death.
 * So the worker has the kernel kill it when the watcher's end of a pipe is closed.
 */
static bool hang_on(int lifeline)
{
    return fcntl(lifeline, F_SETOWN, getpid()) == 0 && fcntl(lifeline, F_SETSIG, SIGKILL) == 0 &&
           fcntl(lifeline, F_SETFL, O_ASYNC) == 0 &&
           poll(&(struct pollfd){ lifeline, POLLIN, 0 }, 1, 0) == 0;
}

static _Noreturn void become_worker(struct examination *examination, int socket, int lifeline)
{
    close_others(examination, socket, lifeline);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    if (!privilege_become_worker(examination->targets.items) || !hang_on(lifeline))
        _exit(EXIT_FAILURE);
    examine_targets(examination, socket);
    _exit(EXIT_SUCCESS);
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
        } else if (poll(&(struct pollfd){ worker->socket, event, 0 }, 1, PULSE_MS) == 0) {
            idle = has_run(worker, &counters) ? 0 : idle + PULSE_MS * MILLISECOND;
        }
        if (idle >= STUCK_AFTER)
            worker->failure = "got stuck on the job's memory or files";
        else if (duration_now() > worker->deadline)
            worker->failure = "ran out of time";
    }
    return !worker->failure;
}

/* A worker may speak only of the processes that it was given. */
static struct target *read_target(struct worker *worker)
{
    pid_t pid = (pid_t)wire_number(&worker->wire, 0, INT32_MAX);

    VEC_EACH (target, &worker->examination->targets) {
        if (target->process->pid == pid)
            return target;
    }
    worker->wire.broken = true;
    return NULL;
}

static struct thread *read_thread(struct worker *worker, const struct target *target)
{
    pid_t tid = (pid_t)wire_number(&worker->wire, 0, INT32_MAX);
    struct thread *thread = target ? process_thread(target->process, tid) : NULL;

    worker->wire.broken |= !thread;
    return thread;
}

static void take_stack(struct worker *worker)
{
    wire_stack(&worker->wire, VEC_PUSH(&worker->stacks, NULL));
}

static void take_thread(struct worker *worker)
{
    struct thread *thread = read_thread(worker, read_target(worker));
    size_t stack = wire_number(&worker->wire, 0, worker->stacks.count);

    if (thread) {
        thread->stack = stack ? worker->stacks.items[stack - 1] : NULL;
        wire_thread(&worker->wire, thread);
    }
}

static void take_process(struct worker *worker)
{
    const struct target *target = read_target(worker);
    if (target)
        wire_process(&worker->wire, target->process);
}

static void take_command(struct worker *worker)
{
    wire_strings(&worker->wire, &worker->examination->snapshot->job.command);
}

static void answer_capture(struct worker *worker)
{
    const struct target *target = read_target(worker);
    struct thread *thread = read_thread(worker, target);
    enum capture_need need = (enum capture_need)wire_number(&worker->wire, 0, NEED_REGISTERS);
    struct capture_answer *answer = &worker->answer;

    if (!thread)
        return;
    answer->capture.stack_size = 0;
    answer->gap =
        capture_thread(target->process, thread, target->memory_fd, need, worker->examination->stop,
                       worker->examination->tracer, &answer->capture);
    answer->sample = thread->sample;
    exchange(worker, POLLOUT, answer,
             offsetof(struct capture_answer, capture.stack) + answer->capture.stack_size);
}

static void answer_socket(struct worker *worker)
{
    const struct target *target = read_target(worker);
    int fd = (int)wire_number(&worker->wire, 0, INT32_MAX);
    int option =
        (int)wire_number(&worker->wire, 0, INT32_MAX) == SO_SNDTIMEO ? SO_SNDTIMEO : SO_RCVTIMEO;
    bool may_time_out = !target || sockopt_may_time_out(target->process->pid, fd, option);

    exchange(worker, POLLOUT, &may_time_out, sizeof may_time_out);
}

static void take_done(struct worker *worker)
{
    worker->done = true;
}

static void (*const handlers[])(struct worker *worker) = {
    [MESSAGE_STACK] = take_stack,       [MESSAGE_THREAD] = take_thread,
    [MESSAGE_PROCESS] = take_process,   [MESSAGE_COMMAND] = take_command,
    [MESSAGE_CAPTURE] = answer_capture, [MESSAGE_SOCKET] = answer_socket,
    [MESSAGE_DONE] = take_done,
};

static void take_packet(struct worker *worker)
{
    struct wire *wire = &worker->wire;
    uint32_t size;

    if (!exchange(worker, POLLIN, &size, sizeof size))
        return;
    wire->broken = size > WIRE_MAX_PACKET;
    wire->size = wire->broken ? 0 : size;
    wire->position = 0;
    wire->data = alloc_resize(wire->data, wire->size, 1);
    exchange(worker, POLLIN, wire->data, wire->size);
    while (wire->position < wire->size && !wire->broken && !worker->failure)
        handlers[wire_number(wire, 0, ARRAY_COUNT(handlers) - 1)](worker);
    if (wire->broken)
        worker->failure = "sent nonsense";
}

static void reap(struct workers *workers)
{
    size_t kept = 0;

    VEC_EACH (pid, &workers->abandoned) {
        if (waitpid(*pid, NULL, WNOHANG) == 0)
            workers->abandoned.items[kept++] = *pid;
    }
    workers->abandoned.count = kept;
}

/* The socket's end of file comes as the worker dies, unless it is stuck. */
static void dismiss(struct workers *workers, const struct worker *worker)
{
    struct pollfd hangup = { worker->socket, 0, 0 };

    close(worker->lifeline);
    kill(worker->pid, SIGKILL);
    if (poll(&hangup, 1, worker->done ? 4 * PULSE_MS : PULSE_MS) != 1 || !worker->done ||
        !subprocess_reap(worker->pid, NULL, SECOND))
        VEC_PUSH(&workers->abandoned, worker->pid);
}

const char *worker_run(struct workers *workers, struct examination *examination, duration deadline)
{
    int sockets[2], lifeline[2];

    reap(workers);
    examination->avoid_files |= workers->abandoned.count > 0;
    if (workers->abandoned.count >= MAX_ABANDONED)
        return "was not started, as earlier ones are still stuck";
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return "could not be started for want of descriptors";

    AUTO_CLOSE int socket = sockets[0];
    if (pipe2(lifeline, O_CLOEXEC) < 0) {
        close(sockets[1]);
        return "could not be started for want of descriptors";
    }

    pid_t pid = fork();
    if (pid == 0)
        become_worker(examination, sockets[1], lifeline[0]);
    close(sockets[1]);
    close(lifeline[0]);
    if (pid < 0) {
        close(lifeline[1]);
        return "could not be started for want of memory or processes";
    }

    AUTO_FREE struct worker *worker = alloc_zeroed(1, sizeof *worker);
    worker->examination = examination;
    worker->pid = pid;
    worker->socket = socket;
    worker->lifeline = lifeline[1];
    worker->deadline = deadline;
    worker->wire = (struct wire){ .reading = true, .catalog = examination->snapshot->catalog };
    while (!worker->done && !worker->failure)
        take_packet(worker);
    dismiss(workers, worker);
    free(worker->wire.data);
    VEC_FREE(&worker->stacks);
    return worker->done ? NULL : worker->failure;
}

void workers_clear(struct workers *workers)
{
    reap(workers);
    VEC_FREE(&workers->abandoned);
}
