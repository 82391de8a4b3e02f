#include "worker/collect.h"

#include <sys/syscall.h>

#include "base/alloc.h"
#include "follow/follower.h"
#include "sample/sockopt.h"

struct collector {
    struct examination *examination;
    struct worker worker;
    bool done;
};

/* A worker may report only on the processes that it was given. */
static struct target *read_target(struct collector *collector)
{
    pid_t pid = (pid_t)wire_number(&collector->worker.in, 0, INT32_MAX);

    VEC_EACH (target, &collector->examination->targets) {
        if (target->process->pid == pid)
            return target;
    }
    collector->worker.in.broken = true;
    return NULL;
}

static struct thread *read_thread(struct collector *collector, const struct target *target)
{
    pid_t tid = (pid_t)wire_number(&collector->worker.in, 0, INT32_MAX);
    struct thread *thread = target ? process_thread(target->process, tid) : NULL;

    collector->worker.in.broken |= !thread;
    return thread;
}

static void take_thread(struct collector *collector)
{
    struct thread *thread = read_thread(collector, read_target(collector));

    if (!thread)
        return;
    wire_value(&collector->worker.in, &thread_type, thread, FROM_WORKER);
    thread->sample.was_read = true;
}

static void take_process(struct collector *collector)
{
    const struct target *target = read_target(collector);
    if (target)
        wire_value(&collector->worker.in, &process_type, target->process, FROM_WORKER);
}

static void take_command(struct collector *collector)
{
    const struct target *target = read_target(collector);

    if (target && target->process->pid == collector->examination->job->root)
        wire_value(&collector->worker.in, &string_vec_type,
                   &collector->examination->snapshot->job.command, FROM_WORKER);
    else
        collector->worker.in.broken = true;
}

static bool awaits_file_lock(const struct thread *thread)
{
    const struct call *call = &thread->sample.call;

    return call->status == CALL_BLOCKED && (call->number == SYS_flock || call->number == SYS_fcntl);
}

/* Stopping one waiter for a file lock wakes the others, which would then seem to tick. */
static enum stop_policy choose_stop(const struct examination *examination,
                                    const struct thread *subject)
{
    if (examination->stop != STOP_ALWAYS || !awaits_file_lock(subject))
        return examination->stop;
    THREAD_EACH (process, thread, examination->snapshot) {
        if (thread != subject && awaits_file_lock(thread))
            return STOP_NEVER;
    }
    return STOP_ALWAYS;
}

static void answer_capture(struct collector *collector)
{
    const struct examination *examination = collector->examination;
    const struct target *target = read_target(collector);
    struct thread *thread = read_thread(collector, target);
    enum capture_need need =
        (enum capture_need)wire_number(&collector->worker.in, 0, NEED_REGISTERS);

    if (!thread)
        return;

    AUTO_FREE struct capture *capture = alloc_zeroed(1, sizeof *capture);
    enum stop_policy stop = choose_stop(examination, thread);
    enum stack_gap gap = examination->follower
                             ? follower_capture(examination->follower, target->process, thread,
                                                target->memory_fd, need, stop, capture)
                             : capture_thread(target->process, thread, target->memory_fd, need,
                                              stop, examination->tracer, capture);
    examination_wire_capture(&collector->worker.out, gap, thread, capture);
    worker_send(&collector->worker);
}

static void answer_socket(struct collector *collector)
{
    struct worker *worker = &collector->worker;
    const struct target *target = read_target(collector);
    int fd = (int)wire_number(&worker->in, 0, INT32_MAX);
    enum socket_timeout which = (enum socket_timeout)wire_number(&worker->in, 0, TIMEOUT_TCP_USER);
    duration timeout = target ? sockopt_timeout(target->process->pid, fd, which) : SOCKOPT_UNKNOWN;

    WIRE(&worker->out, timeout, SOCKOPT_UNKNOWN);
    worker_send(worker);
}

static void take_done(struct collector *collector)
{
    collector->done = true;
}

static void (*const handlers[])(struct collector *collector) = {
    [MESSAGE_THREAD] = take_thread,   [MESSAGE_PROCESS] = take_process,
    [MESSAGE_COMMAND] = take_command, [MESSAGE_CAPTURE] = answer_capture,
    [MESSAGE_SOCKET] = answer_socket, [MESSAGE_DONE] = take_done,
};

const char *collect_results(struct workers *workers, struct examination *examination,
                            const struct credentials *credentials, duration deadline)
{
    struct collector collector = { .examination = examination };
    struct worker *worker = &collector.worker;
    int fds[LINK_MAX_FDS];
    size_t count = 0;

    VEC_EACH (target, &examination->targets) {
        fds[count++] = target->tasks;
        fds[count++] = target->memory_fd;
        fds[count++] = target->maps_fd;
    }
    worker_start(worker, workers,
                 &(struct worker_order){ WORK_EXAMINE, credentials, fds, count, deadline });
    worker->in.catalog = examination->snapshot->catalog;
    examination->avoid_files |= workers->abandoned.count > 0;
    if (wire_number(&worker->out, worker->pass != examination->pass, true))
        examination_write(&worker->out, examination);
    worker->pass = examination->pass;
    examination_wire_targets(&worker->out, examination);
    worker_send(worker);
    while (!collector.done && worker_receive(worker)) {
        while (worker->in.position < worker->in.size && !worker->in.broken && !worker->failure)
            handlers[wire_number(&worker->in, 0, ARRAY_COUNT(handlers) - 1)](&collector);
    }
    return worker_finish(worker, workers);
}
