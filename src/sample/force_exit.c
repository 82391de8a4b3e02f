/*
 * A sleeping thread is interrupted, so that it makes its system call again, and at the entry of
 * that call it is given exit_group instead. As in stop.c, a thread of its own does the tracing.
 */
#include "sample/force_exit.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/threads.h"
#include "os/waker.h"
#include "sample/tracee.h"
#include "sample/tracer.h"

#define CALL_LIMIT (5 * SECOND)
#define POLL_MICROSECONDS 200

struct forcing {
    const struct process *process;
    const struct thread *thread;
    int status;
    const char *failure;
};

static bool await_call(pid_t tid, struct tracee_stop *stop)
{
    for (duration deadline = duration_now() + CALL_LIMIT; duration_now() < deadline;) {
        if (!tracee_poll(tid, stop))
            usleep(POLL_MICROSECONDS);
        else if (stop->event == TRACEE_PAUSED || stop->event == TRACEE_SIGNALLED)
            tracee_step(stop);
        else
            return stop->event == TRACEE_CALLING;
    }
    return false;
}

/* It is asked while the thread is held, so that its id cannot pass to another. */
static bool is_same_thread(const struct forcing *forcing)
{
    struct proc_stat stat;

    return proc_read_stat(forcing->process->pid, forcing->thread->tid, &stat) &&
           stat.start_time == forcing->thread->sample.start_time;
}

static void *trace(void *argument)
{
    struct forcing *forcing = argument;
    pid_t tid = forcing->thread->tid;
    struct tracee_stop stop;
    struct user_state user;

    if (!tracee_seize(tid, TRACEE_CALLS)) {
        forcing->failure = errno == ESRCH ? "it has moved on" : "hangdog may not trace it";
        return NULL;
    }
    forcing->failure = "it has moved on, or does not answer";
    if (!is_same_thread(forcing) || !tracee_interrupt(tid) || !await_call(tid, &stop))
        return NULL;
    if (tracee_read_registers(tid, &user) && arch_make_exit(&user, forcing->status)) {
        tracee_write_registers(tid, &user);
        if (tracee_replace_call(tid, SYS_exit_group))
            forcing->failure = NULL;
    }
    tracee_detach(&stop);
    return NULL;
}

/* A thread that computes might never make a call, and one in a file system cannot be stopped. */
static const struct thread *choose_thread(const struct process *process)
{
    const struct thread *chosen = NULL;

    VEC_EACH (thread, &process->threads) {
        if (thread->sample.state == 'S' && thread->sample.call.status == CALL_BLOCKED &&
            (!chosen || thread->tid == process->exiting_thread))
            chosen = thread;
    }
    return chosen;
}

/* That tracer follows no calls, but on x86-64 an interrupted one can be wound back as another. */
static const char *force_through_tracer(struct tracer *tracer, const struct forcing *forcing)
{
    struct user_state user;
    bool is_ready = tracer_pause(tracer, forcing->thread->tid, CALL_LIMIT, &user) &&
                    ARCH_IS_X86_64 && is_same_thread(forcing) &&
                    arch_make_exit(&user, forcing->status);

    if (is_ready) {
        arch_wind_back(&user);
        tracer_change_registers(tracer, &user);
    }
    return tracer_unpause(tracer) && is_ready ? NULL : "it cannot be stopped under --catch-crashes";
}

const char *force_exit(struct tracer *tracer, const struct process *process, int status)
{
    struct forcing forcing = { process, choose_thread(process), status,
                               "hangdog cannot start a thread" };
    struct waker waker = { 0 };
    pthread_t thread;
    sigset_t all, before;

    if (!forcing.thread)
        return "none of its threads can be stopped";
    if (tracer)
        return force_through_tracer(tracer, &forcing);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    waker_keep_armed(&waker);
    if (threads_start(&thread, trace, &forcing))
        pthread_join(thread, NULL);
    waker_disarm(&waker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return forcing.failure;
}
