/*
 * A thread that goes into uninterruptible sleep cannot be stopped, nor detached from, and would
 * freeze when it woke. Only its tracer's exit lets go of it cleanly, so every stop is made by a
 * thread of its own. That thread must not call malloc: its arena would count against the job's
 * limit on address space.
 */
#include "sample/stop.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample/proc.h"
#include "sample/thread.h"

#define STOP_DEADLINE (500 * MILLISECOND)
#define EAGER_TIME (300 * MICROSECOND)
#define TRACER_STACK_SIZE ((size_t)256 * 1024)

struct tracer {
    const struct stop_order *order;
    struct capture *capture;
    enum stack_gap result;
};

/* Leaves the stop uncollected: a tracer that dies after collecting a signal's stop loses it. */
static bool await_stop(pid_t tid, siginfo_t *stop)
{
    duration start = duration_now();

    for (duration waited = 0; waited < STOP_DEADLINE; waited = duration_now() - start) {
        stop->si_pid = 0;
        if (waitid(P_PID, (id_t)tid, stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
            return false;
        if (stop->si_pid)
            return stop->si_code == CLD_TRAPPED;
        if (waited < EAGER_TIME)
            sched_yield();
        else
            usleep(50);
    }
    return false;
}

static bool copy_thread(const struct stop_order *order, struct capture *capture)
{
    struct user_regs_struct user;
    struct iovec buffer = { &user, sizeof user };

    /* A 32-bit thread has a smaller set. */
    if (ptrace(PTRACE_GETREGSET, order->tid, (long)NT_PRSTATUS, &buffer) < 0 ||
        buffer.iov_len != sizeof user)
        return false;
    capture->registers = arch_from_ptrace(&user);
    capture->stack_address = capture->registers.value[ARCH_SP] - ARCH_RED_ZONE;

    /* A thread's stack ends at its control block. Beyond may lie a file on a dead server. */
    size_t size = MIN(sizeof capture->stack, arch_thread_pointer(&user) - capture->stack_address);
    ssize_t copied = pread(order->memory_fd, capture->stack, size, (off_t)capture->stack_address);
    capture->stack_size = copied < 0 ? 0 : (size_t)copied;
    return true;
}

static bool is_as_ordered(const struct stop_order *order)
{
    struct proc_stat stat;

    return proc_read_stat(order->pid, order->tid, &stat) && stat.start_time == order->start_time &&
           (!order->only_if_still ||
            (stat.state != 'R' && thread_is_still(order->tasks, order->tid, order->only_if_still)));
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    pid_t tid = tracer->order->tid;
    siginfo_t stop;

    /* Unlike PTRACE_ATTACH, this sends no SIGSTOP that could outlive the tracer. */
    if (ptrace(PTRACE_SEIZE, tid, 0L, 0L) < 0) {
        tracer->result = errno == ESRCH ? GAP_MOVED : GAP_REFUSED;
        return NULL;
    }
    if (!is_as_ordered(tracer->order))
        return NULL;

    /* A stopped thread reports by itself. If it has just been continued, it is left alone. */
    if ((!tracer->order->is_stopped && ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) < 0) ||
        !await_stop(tid, &stop))
        return NULL;
    if (copy_thread(tracer->order, tracer->capture))
        tracer->result = GAP_NONE;

    /* A signal may have stopped it first, and must be passed on. Our own stop has an event code. */
    ptrace(PTRACE_DETACH, tid, 0L, stop.si_status >> 8 ? 0L : (long)stop.si_status);
    return NULL;
}

enum stack_gap stop_capture(const struct stop_order *order, struct capture *capture)
{
    struct tracer tracer = { order, capture, GAP_MOVED };
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, before;

    /* Ctrl-Z must not suspend hangdog while it holds a thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TRACER_STACK_SIZE);
    if (pthread_create(&thread, &attributes, trace, &tracer) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return tracer.result;
}
