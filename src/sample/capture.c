/*
 * A ptrace stop is not free: it makes epoll_wait, semop and sigtimedwait fail with EINTR, cuts
 * large reads and writes short, and starts some timeouts again. So it comes last, and only for a
 * thread that is known to be somewhere safe.
 */
#include "sample/capture.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "sample/perf.h"
#include "sample/stop.h"
#include "sample/thread.h"

/* How long a running thread is observed, to see whether it blocks or only computes. */
#define OBSERVATION (100 * MILLISECOND)
#define OBSERVATION_SAMPLES 50

/*
 * Calls that the kernel resumes after a stop with no trace, deadline included. flock is not one:
 * the waiter loses its place, and all who were behind it are woken, whichever job they belong to.
 */
static const long resumable_calls[] = {
    SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, ARCH_CALL_PAUSE,
    SYS_wait4, SYS_waitid,    SYS_rt_sigsuspend,
};

struct registers capture_position(const struct call *call)
{
    struct registers registers = { 0 };

    registers_set(&registers, ARCH_SP, call->sp);
    registers_set(&registers, ARCH_PC, call->pc);

    /* vfork keeps its return address in one of these. */
    if (call->status == CALL_BLOCKED)
        arch_set_arguments(&registers, call->args);
    return registers;
}

bool capture_is_resumable(long call)
{
    ARRAY_EACH (number, resumable_calls) {
        if (*number == call)
            return true;
    }
    return false;
}

static bool sleeps_safely(const struct thread_sample *sample)
{
    return sample->state == 'T' || (sample->state == 'S' && !sample->in_filesystem &&
                                    capture_is_resumable(sample->call.number));
}

/* Only the first of these totals grows while a thread computes. */
struct usage {
    uint64_t user_ticks, system_ticks, sleeps, io_calls;
};

static struct usage read_usage(pid_t pid, int tasks, pid_t tid)
{
    char status[8192], io[512];
    struct proc_stat stat = { 0 };

    proc_read_stat(pid, tid, &stat);
    proc_read(tasks, status, sizeof status, "%d/status", tid);
    proc_read(tasks, io, sizeof io, "%d/io", tid);
    return (struct usage){
        stat.user_ticks,
        stat.system_ticks,
        proc_number(status, "voluntary_ctxt_switches:", 10),
        proc_number(io, "syscr:", 10) + proc_number(io, "syscw:", 10),
    };
}

/* A short observation can miss the kernel's share, so the thread's whole life must agree. */
static bool only_computed(const struct usage *before, const struct usage *after)
{
    return after->user_ticks > before->user_ticks && after->system_ticks == before->system_ticks &&
           after->sleeps == before->sleeps && after->io_calls == before->io_calls &&
           after->system_ticks * 10 < after->user_ticks;
}

/* Watches a running thread until it blocks. If it does not, says whether a stop would be safe. */
static bool observe(const struct process *process, int tasks, struct thread *thread)
{
    struct usage before = read_usage(process->pid, tasks, thread->tid);

    for (int i = 0; i < OBSERVATION_SAMPLES && thread->sample.call.status == CALL_RUNNING; i++) {
        usleep(OBSERVATION / OBSERVATION_SAMPLES / MICROSECOND);
        if (!thread_sample(tasks, thread, READ_ALL))
            return false;
    }

    struct usage after = read_usage(process->pid, tasks, thread->tid);
    return only_computed(&before, &after) ||
           (process->may_spin && after.io_calls == before.io_calls);
}

enum stack_gap capture_thread(const struct process *process, struct thread *thread, int memory_fd,
                              enum capture_need need, enum stop_policy policy,
                              struct tracer *tracer, struct capture *capture)
{
    AUTO_CLOSE int tasks = thread_open_tasks(process->pid);
    const struct thread_sample *sample = &thread->sample;
    bool safe = false;

    if (!thread_sample(tasks, thread, READ_ALL))
        return GAP_MOVED;
    if (sample->is_32_bit)
        return GAP_FOREIGN;

    /* A thread that spins through short sleeps never stays asleep, so it is captured as if running.
     */
    bool spinning = process->may_spin && sample->ran && need == NEED_REGISTERS;
    if (sample->call.status == CALL_RUNNING || spinning) {
        if (perf_capture(thread->tid, capture))
            return GAP_NONE;
        if (need == NEED_SAMPLE)
            return GAP_UNSAFE;
        if (policy != STOP_ALWAYS)
            safe = observe(process, tasks, thread);
    }
    if (sample->call.status == CALL_REFUSED)
        return GAP_REFUSED;
    if (sample->call.status == CALL_GONE)
        return GAP_MOVED;
    if (thread_is_asleep(thread) && need != NEED_REGISTERS) {
        capture->registers = capture_position(&sample->call);
        capture->stack_size = 0;
        return GAP_NONE;
    }

    if (thread_is_asleep(thread))
        safe = sleeps_safely(sample);
    if (policy == STOP_NEVER || (policy == STOP_SAFE && !safe))
        return GAP_UNSAFE;

    /* Being seized makes a stopped thread run, so its counters prove nothing. */
    bool is_stopped = sample->state == 'T';
    bool must_be_still = thread_is_asleep(thread) && !spinning && !is_stopped;

    thread->sample.was_stopped = true;
    return stop_capture(
        &(struct stop_request){
            .pid = process->pid,
            .tid = thread->tid,
            .start_time = sample->start_time,
            .tasks = tasks,
            .memory_fd = memory_fd,
            .is_stopped = is_stopped,
            .only_if_still = must_be_still ? &sample->counters : NULL,
            .tracer = tracer,
        },
        capture);
}
