#include "sampler/service.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "sample/perf.h"
#include "sample/stop.h"
#include "sample/thread.h"
#include "sampler/protocol.h"

bool service_is_needed(void)
{
    char scope[8];

    return proc_read(AT_FDCWD, scope, sizeof scope, "/proc/sys/kernel/yama/ptrace_scope") > 0 &&
           scope[0] != '0';
}

/* A worker may ask only about the processes that it was given. */
static pid_t read_pid(struct worker *worker, const pid_vec *pids)
{
    pid_t pid = (pid_t)wire_number(&worker->in, 0, INT32_MAX);

    worker->in.broken |= !VEC_FIND(pids, &pid, proc_compare_pids);
    return pid;
}

void service_open_trap(struct worker *worker, const pid_vec *pids)
{
    pid_t pid = read_pid(worker, pids), tid = (pid_t)wire_number(&worker->in, 0, INT32_MAX);
    struct proc_stat stat;

    if (worker->in.broken)
        return;

    /* perf goes by the thread's id alone, which must turn out to be of that process. */
    AUTO_CLOSE int event = tid ? perf_open(tid) : -1;
    bool is_given = event >= 0 && proc_read_stat(pid, tid, &stat);
    worker_pass(worker, &event, is_given);
    worker_send(worker);
}

void service_sight(struct worker *worker, const pid_vec *pids, enum stop_policy policy)
{
    pid_t pid = read_pid(worker, pids), tid = (pid_t)wire_number(&worker->in, 0, INT32_MAX);
    bool may_stop = wire_number(&worker->in, 0, policy != STOP_NEVER);
    struct sighting sighting;

    if (worker->in.broken)
        return;

    AUTO_CLOSE int tasks = thread_open_tasks(pid);
    AUTO_FREE char *path = may_stop ? alloc_format("%d/mem", tid) : NULL;
    AUTO_CLOSE int memory_fd = path ? openat(tasks, path, O_RDONLY | O_CLOEXEC) : -1;
    struct stop_glance glance = { .call = { CALL_GONE, .number = CALL_UNKNOWN } };

    if (memory_fd >= 0) {
        sighting.gap = stop_capture(
            &(struct stop_request){ pid, tid, .tasks = tasks, memory_fd, .if_running = &glance },
            &sighting.capture);
    } else {
        thread_read_counters(tasks, tid, &glance.counters);
        glance.call = thread_read_call(tasks, tid);
        sighting.gap = GAP_UNSAFE;
    }
    sighting.counters = glance.counters;
    sighting.call = glance.call;
    sighting.hit_call = glance.hit_call;
    protocol_wire_sighting(&worker->out, &sighting);
    worker_send(worker);
}
