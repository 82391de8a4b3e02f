#include "sample/tracer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sample/exit_stop.h"

#define BATCH 64            /* stops in a row, before anything else gets a turn */
#define TIMEOUT_CHECK_MS 20 /* between checks of the clock while anything is held */

enum pause_state {
    PAUSE_NONE,
    PAUSE_WANTED,
    PAUSE_INTERRUPTED,
    PAUSE_HELD,
};

struct pause {
    enum pause_state state;
    struct tracee_stop stop;
    duration until;
    struct user_state user;
    bool is_changed; /* `user` is to be written back */
};

struct tracer {
    pid_t root;
    int stops, requests; /* readable when a tracee has stopped, or another thread has a request */
    traced_threads threads;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    bool started, reporting;
    int error;
    exit_stop_vec exits;
    struct pause pause;
};

static bool hold_if_wanted(struct tracer *tracer, const struct tracee_stop *stop)
{
    struct pause *pause = &tracer->pause;

    if (pause->state != PAUSE_INTERRUPTED || pause->stop.tid != stop->tid)
        return false;
    pause->state = tracee_read_registers(stop->tid, &pause->user) ? PAUSE_HELD : PAUSE_NONE;
    pause->stop = *stop;
    if (pause->state == PAUSE_HELD)
        tracee_collect(stop);
    return pause->state == PAUSE_HELD;
}

/* A thread that execs takes over its leader's id, and ptrace fails on it until a wait. */
static void follow_exec(struct tracer *tracer, const struct tracee_stop *stop)
{
    tracee_collect(stop);

    pid_t former = tracee_event_detail(stop->tid);
    if (former && former != stop->tid) {
        traced_threads_remove(&tracer->threads, former);
        traced_threads_remove(&tracer->threads, stop->tid);
    }
}

static void handle_stop(struct tracer *tracer, const struct tracee_stop *stop)
{
    if (stop->event == TRACEE_EXECUTED)
        follow_exec(tracer, stop);

    struct traced_thread *entry = traced_threads_get(&tracer->threads, stop->tid);

    if (crashed_signal_is_fault(stop->signal))
        crashed_note_fault(&entry->faults, stop->tid);

    if (stop->event == TRACEE_ENDED) {
        traced_threads_remove(&tracer->threads, stop->tid);
        tracee_collect(stop);
    } else if (stop->event == TRACEE_EXITING) {
        exit_stop_note_exit(&tracer->exits, &tracer->threads, stop);
    } else if (entry->leaving) {
        entry->leaving = false;
        tracee_detach(stop);
    } else if (stop->event == TRACEE_EXECUTED) {
        traced_threads_note_exec(&tracer->threads, stop);
    } else if (stop->event != TRACEE_PAUSED || !hold_if_wanted(tracer, stop)) {
        tracee_resume(stop);
    }
}

/* False if there may be more. */
static bool handle_batch(struct tracer *tracer)
{
    struct tracee_stop stop;

    for (int i = 0; i < BATCH; i++) {
        if (!tracee_poll(0, &stop))
            return true;
        handle_stop(tracer, &stop);
    }

    /* The kernel always looks in the same order, so threads that keep stopping hide the rest. */
    for (size_t i = 0; i < tracer->threads.count; i++) {
        if (tracee_poll(tracer->threads.items[i].tid, &stop))
            handle_stop(tracer, &stop);
    }
    return false;
}

static bool update_pause(struct pause *pause)
{
    if (pause->state == PAUSE_WANTED)
        pause->state = tracee_interrupt(pause->stop.tid) ? PAUSE_INTERRUPTED : PAUSE_NONE;
    if (pause->state != PAUSE_NONE && duration_now() >= pause->until) {
        if (pause->state == PAUSE_HELD && pause->is_changed)
            tracee_write_registers(pause->stop.tid, &pause->user);
        if (pause->state == PAUSE_HELD)
            tracee_resume(&pause->stop);
        pause->state = PAUSE_NONE;
    }
    return pause->state != PAUSE_NONE;
}

/* Returns how long it may sleep afterwards, as poll() counts. */
static int work(struct tracer *tracer)
{
    pthread_mutex_lock(&tracer->lock);

    bool awaited = tracer->pause.state != PAUSE_NONE;
    bool idle = handle_batch(tracer);
    bool pausing = update_pause(&tracer->pause);
    bool holding = exit_stop_update(&tracer->exits, &tracer->threads);

    if (awaited || tracer->exits.count)
        pthread_cond_broadcast(&tracer->changed);
    pthread_mutex_unlock(&tracer->lock);
    return !idle ? 0 : pausing || holding ? TIMEOUT_CHECK_MS : -1;
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    int error = tracee_seize(tracer->root, TRACEE_FAMILY) ? 0 : errno;

    traced_threads_get(&tracer->threads, tracer->root);
    pthread_mutex_lock(&tracer->lock);
    tracer->started = true;
    tracer->error = error;
    pthread_cond_broadcast(&tracer->changed);
    pthread_mutex_unlock(&tracer->lock);

    while (!error) {
        struct pollfd events[] = { { tracer->stops, POLLIN, 0 }, { tracer->requests, POLLIN, 0 } };
        struct signalfd_siginfo ignored;

        poll(events, ARRAY_COUNT(events), work(tracer));
        ARRAY_EACH (event, events) {
            if (event->revents && read(event->fd, &ignored, sizeof ignored) < 0)
                break;
        }
    }
    return NULL;
}

static int start_thread(struct tracer *tracer)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, trace, tracer);

    if (error)
        return error;
    pthread_mutex_lock(&tracer->lock);
    while (!tracer->started)
        pthread_cond_wait(&tracer->changed, &tracer->lock);
    pthread_mutex_unlock(&tracer->lock);
    if (tracer->error)
        pthread_join(thread, NULL);
    return tracer->error;
}

struct tracer *tracer_start(pid_t root)
{
    struct tracer *tracer = alloc_zeroed(1, sizeof *tracer);
    sigset_t children;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    *tracer = (struct tracer){
        .root = root,
        .stops = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK),
        .requests = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .reporting = true,
    };

    int error = tracer->stops < 0 || tracer->requests < 0 ? errno : start_thread(tracer);
    if (!error)
        return tracer;
    alloc_cleanup_fd(&tracer->stops);
    alloc_cleanup_fd(&tracer->requests);
    VEC_FREE(&tracer->threads);
    free(tracer);
    errno = error;
    return NULL;
}

static struct exit_stop *next_exit(const struct tracer *tracer)
{
    VEC_EACH (held, &tracer->exits) {
        if (!(*held)->taken)
            return *held;
    }
    return NULL;
}

const struct crashed_process *tracer_await_crash(struct tracer *tracer)
{
    struct exit_stop *held;

    pthread_mutex_lock(&tracer->lock);
    while ((held = next_exit(tracer)) ? !held->complete : tracer->reporting)
        pthread_cond_wait(&tracer->changed, &tracer->lock);
    if (held)
        held->taken = true;
    pthread_mutex_unlock(&tracer->lock);
    return held ? &held->crashed : NULL;
}

void tracer_release(struct tracer *tracer, const struct crashed_process *crashed)
{
    pthread_mutex_lock(&tracer->lock);
    VEC_EACH (held, &tracer->exits)
        (*held)->closed |= &(*held)->crashed == crashed;
    pthread_mutex_unlock(&tracer->lock);
    eventfd_write(tracer->requests, 1);
}

void tracer_stop_reporting(struct tracer *tracer)
{
    pthread_mutex_lock(&tracer->lock);
    tracer->reporting = false;
    pthread_cond_broadcast(&tracer->changed);
    pthread_mutex_unlock(&tracer->lock);
}

bool tracer_pause(struct tracer *tracer, pid_t tid, duration limit, struct user_state *user)
{
    struct pause *pause = &tracer->pause;

    pthread_mutex_lock(&tracer->lock);
    *pause = (struct pause){ PAUSE_WANTED, .stop.tid = tid, .until = duration_now() + limit };
    eventfd_write(tracer->requests, 1);
    while (pause->state == PAUSE_WANTED || pause->state == PAUSE_INTERRUPTED)
        pthread_cond_wait(&tracer->changed, &tracer->lock);

    bool held = pause->state == PAUSE_HELD;
    *user = pause->user;
    pthread_mutex_unlock(&tracer->lock);
    return held;
}

void tracer_change_registers(struct tracer *tracer, const struct user_state *user)
{
    pthread_mutex_lock(&tracer->lock);
    tracer->pause.user = *user;
    tracer->pause.is_changed = true;
    pthread_mutex_unlock(&tracer->lock);
}

bool tracer_unpause(struct tracer *tracer)
{
    pthread_mutex_lock(&tracer->lock);

    bool held = tracer->pause.state == PAUSE_HELD;
    tracer->pause.until = 0;
    eventfd_write(tracer->requests, 1);
    while (tracer->pause.state != PAUSE_NONE)
        pthread_cond_wait(&tracer->changed, &tracer->lock);
    pthread_mutex_unlock(&tracer->lock);
    return held;
}
