#include "sampler/service.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/privilege.h"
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

/*
 * Whether the thread is still of that process, and the process still one for this worker. To be
 * asked after the reading: the id may be another's by now, or it may have changed its user.
 */
static bool may_be_told(const struct worker *worker, int tasks, pid_t tid)
{
    AUTO_FREE char *path = alloc_format("%d/syscall", tid);
    AUTO_CLOSE int private_fd = openat(tasks, path, O_PATH | O_CLOEXEC);

    if (private_fd < 0 || !privilege_is_held())
        return private_fd >= 0;

    AUTO_FREE char *status = proc_slurp(tasks, NULL, "%d/status", tid);
    return status &&
           credentials_are_same(worker->credentials, credentials_choose(status, private_fd));
}

void service_open_trap(struct worker *worker, const pid_vec *pids)
{
    pid_t pid = read_pid(worker, pids), tid = (pid_t)wire_number(&worker->in, 0, INT32_MAX);

    if (worker->in.broken)
        return;

    /* perf goes by the thread's id alone, which must turn out to be of that process. */
    AUTO_CLOSE int event = tid ? perf_open(tid) : -1;
    bool is_ending = event < 0 && errno == ESRCH;
    AUTO_CLOSE int tasks = thread_open_tasks(pid);
    bool is_leaving = is_ending || !may_be_told(worker, tasks, tid);

    worker_pass(worker, &event, event >= 0 && !is_leaving);
    wire_number(&worker->out, is_leaving, true);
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
    sighting.is_disowned = privilege_is_held() && !may_be_told(worker, tasks, tid);
    if (sighting.is_disowned) {
        enum call_status status = glance.call.status == CALL_GONE ? CALL_GONE : CALL_REFUSED;

        glance = (struct stop_glance){ .call = { status, .number = CALL_UNKNOWN } };
        sighting.gap = GAP_REFUSED;
    }
    sighting.counters = glance.counters;
    sighting.call = glance.call;
    sighting.stop_length = glance.stop_length;
    sighting.hit_call = glance.hit_call;
    protocol_wire_sighting(&worker->out, &sighting);
    worker_send(worker);
}
