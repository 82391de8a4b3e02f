/*
 * A thread that goes into uninterruptible sleep cannot be stopped, nor detached from, and would
 * freeze when it woke. Only its tracer's exit detaches it cleanly, so every stop is made by a
 * thread of its own.
 */
#include "sample/stop.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/threads.h"
#include "os/waker.h"
#include "sample/thread.h"
#include "sample/tracee.h"
#include "sample/tracer.h"

#define STOP_DEADLINE (500 * MILLISECOND)
#define YIELD_TIME (300 * MICROSECOND)

struct stopper {
    const struct stop_request *request;
    struct capture *capture;
    enum stack_gap result;
};

static bool await_stop(pid_t tid, struct tracee_stop *stop)
{
    duration start = duration_now();

    for (duration waited = 0; waited < STOP_DEADLINE; waited = duration_now() - start) {
        if (tracee_poll(tid, stop))
            return stop->event != TRACEE_ENDED;
        if (waited < YIELD_TIME)
            sched_yield();
        else
            usleep(50);
    }
    return false;
}

static void copy_thread(const struct stop_request *request, const struct user_state *user,
                        struct capture *capture)
{
    capture->registers = arch_from_ptrace(user);
    capture->stack_address = capture->registers.value[ARCH_SP] - ARCH_RED_ZONE;

    /* A thread's stack ends at its control block. Beyond may lie a file on a dead server. */
    size_t size = MIN(sizeof capture->stack, arch_thread_pointer(user) - capture->stack_address);
    ssize_t copied = pread(request->memory_fd, capture->stack, size, (off_t)capture->stack_address);
    capture->stack_size = copied < 0 ? 0 : (size_t)copied;
}

static bool is_unchanged(const struct stop_request *request)
{
    struct proc_stat stat;

    return proc_read_stat(request->pid, request->tid, &stat) &&
           stat.start_time == request->start_time &&
           (!request->only_if_still ||
            (stat.state != 'R' &&
             thread_is_still(request->tasks, request->tid, request->only_if_still)));
}

/* Its file in `tasks` also proves that the id is still that process's. */
static bool is_running(const struct stop_request *request, struct stop_glance *glance)
{
    thread_read_counters(request->tasks, request->tid, &glance->counters);
    glance->call = thread_read_call(request->tasks, request->tid);
    return glance->call.status == CALL_RUNNING;
}

static void *trace(void *argument)
{
    struct stopper *stopper = argument;
    pid_t tid = stopper->request->tid;
    struct stop_glance *glance = stopper->request->if_running;
    struct tracee_stop stop;
    struct user_state user;

    if (glance && !is_running(stopper->request, glance))
        return NULL;

    duration began = duration_now();
    if (!tracee_seize(tid, TRACEE_ALONE)) {
        stopper->result = errno == ESRCH ? GAP_MOVED : GAP_REFUSED;
        return NULL;
    }
    if (!glance && !is_unchanged(stopper->request))
        return NULL;

    /* A stopped thread reports by itself. If it has just been continued, it is left alone. */
    if ((!stopper->request->is_stopped && !tracee_interrupt(tid)) || !await_stop(tid, &stop))
        return NULL;
    if (tracee_read_registers(tid, &user)) {
        copy_thread(stopper->request, &user, stopper->capture);
        stopper->result = GAP_NONE;
        if (glance && (glance->hit_call = arch_restart_failed_call(&user, &glance->call)))
            tracee_write_registers(tid, &user);
    }
    if (glance)
        glance->stop_length = duration_now() - began;
    tracee_detach(&stop);
    return NULL;
}

static enum stack_gap capture_through_tracer(const struct stop_request *request,
                                             struct capture *capture)
{
    struct user_state user;

    /* Holding a thread that job control has stopped would make it look debugged afterwards. */
    if (request->is_stopped || !is_unchanged(request))
        return GAP_MOVED;
    if (tracer_pause(request->tracer, request->tid, STOP_DEADLINE, &user))
        copy_thread(request, &user, capture);
    return tracer_unpause(request->tracer) ? GAP_NONE : GAP_MOVED;
}

enum stack_gap stop_capture(const struct stop_request *request, struct capture *capture)
{
    struct stopper stopper = { request, capture, GAP_MOVED };
    struct waker waker = { 0 };
    pthread_t thread;
    sigset_t all, before;

    if (request->tracer)
        return capture_through_tracer(request, capture);

    /* Neither Ctrl-Z nor SIGSTOP must suspend hangdog for long while it holds a thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    waker_keep_armed(&waker);
    if (threads_start(&thread, trace, &stopper))
        pthread_join(thread, NULL);
    waker_disarm(&waker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return stopper.result;
}
