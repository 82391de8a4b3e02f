#include "follow/follower.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/threads.h"
#include "os/waker.h"

#define BATCH 64 /* stops in a row, before anything else gets a turn */
#define MAX_FOLLOWED 512
#define RELEASE_TIME (250 * MILLISECOND) /* for which a call's own timeout is awaited */
#define RELEASE_LIMIT (2 * SECOND)
#define RELEASE_PAUSE (5 * MILLISECOND)

struct follower {
    struct clerk *clerk;
    int stops, requests; /* readable when a tracee has stopped, or there are new orders */
    pthread_t thread;
    bool has_thread; /* which has yet to be joined */

    pthread_mutex_t lock; /* over the rest */
    bool is_running, must_end, has_new_orders;
    pid_t captured; /* is not to be attached to, since it may be stopped for its stack */
    VEC(struct followed) threads;
};

struct follower *follower_new(void)
{
    struct follower *follower = alloc_zeroed(1, sizeof *follower);

    *follower = (struct follower){ .stops = -1, .requests = -1, .lock = PTHREAD_MUTEX_INITIALIZER };
    return follower;
}

static struct followed *find(const struct follower *follower, pid_t tid)
{
    VEC_EACH (followed, &follower->threads) {
        if (followed->order.tid == tid)
            return followed;
    }
    return NULL;
}

static void note_addressees(const struct follower *follower, struct followed *followed)
{
    followed->has_traced_addressee = false;
    VEC_EACH (other, &follower->threads)
        followed->has_traced_addressee |=
            other->order.pid == followed->order.pid && other->order.is_addressee &&
            !followed->order.is_addressee && followed_is_traced(other);
}

static void handle_stop(struct follower *follower, const struct tracee_stop *stop)
{
    struct followed *followed = find(follower, stop->tid);

    if (followed && followed_is_traced(followed)) {
        note_addressees(follower, followed);
        followed_handle(followed, follower->clerk, stop);
    } else if (stop->event == TRACEE_ENDED) {
        tracee_collect(stop);
    } else {
        tracee_detach(stop);
    }
}

/* False if there may be more. */
static bool handle_batch(struct follower *follower)
{
    struct tracee_stop stop;

    for (int i = 0; i < BATCH; i++) {
        if (!tracee_poll(0, &stop))
            return true;
        handle_stop(follower, &stop);
    }
    return false;
}

/*
 * The kernel keeps a signal that a process ignores if its addressee is traced. Should that thread
 * be stopped just then, another is woken to take it. So those that this would harm come first.
 */
static bool would_harm_others(const struct follower *follower, const struct followed *addressee)
{
    VEC_EACH (other, &follower->threads) {
        if (other != addressee && other->order.pid == addressee->order.pid &&
            other->order.is_exposed &&
            (followed_needs_rest(other) ||
             (other->state == FOLLOWED_NEW && !followed_is_traced(addressee))))
            return true;
    }
    return false;
}

static duration tend(struct follower *follower, struct followed *followed)
{
    struct follow_order *order = &followed->order;
    bool is_harmful = order->is_addressee && would_harm_others(follower, followed);

    if (!followed_is_traced(followed) && (is_harmful || order->tid == follower->captured))
        return DURATION_MAX;
    if (is_harmful)
        followed_release(followed, duration_now() + RELEASE_TIME);
    if (follower->has_new_orders && followed_is_traced(followed) && !tracee_is_attached(order->tid))
        followed_forget(followed, 0);
    return followed_tend(followed, follower->clerk);
}

/* Returns how long it may sleep afterwards, or less than 0 if it is to exit. */
static duration work(struct follower *follower)
{
    duration pause = handle_batch(follower) ? WAKER_REARM_TIME : 0;
    bool is_needed = false;

    for (size_t i = 0; i < follower->threads.count && pause >= 0 && !follower->must_end; i++) {
        duration left = tend(follower, &follower->threads.items[i]);

        pause = MIN(pause, left);
        is_needed |= followed_is_needed(&follower->threads.items[i]);
    }
    follower->has_new_orders = false;
    return is_needed ? pause : -1;
}

static void await_event(const struct follower *follower, duration pause)
{
    struct pollfd events[] = { { follower->stops, POLLIN, 0 }, { follower->requests, POLLIN, 0 } };
    struct timespec length = duration_to_timespec(pause);
    struct signalfd_siginfo ignored;

    ppoll(events, ARRAY_COUNT(events), &length, NULL);
    ARRAY_EACH (event, events) {
        if (event->revents && read(event->fd, &ignored, sizeof ignored) < 0)
            break;
    }
}

static void release_all(struct follower *follower, struct waker *waker)
{
    duration by = duration_now() + RELEASE_TIME, limit = by + RELEASE_LIMIT;

    for (bool is_done = false; !is_done && duration_now() < limit;) {
        waker_keep_armed(waker);
        is_done = handle_batch(follower);
        VEC_EACH (followed, &follower->threads) {
            note_addressees(follower, followed);
            is_done &= followed_release(followed, by);
        }
        if (!is_done)
            await_event(follower, RELEASE_PAUSE);
    }
    VEC_EACH (followed, &follower->threads) {
        if (followed_is_traced(followed))
            followed_forget(followed, 0);
    }
}

static void *follow(void *argument)
{
    struct follower *follower = argument;
    struct waker waker = { 0 };

    pthread_mutex_lock(&follower->lock);
    for (duration pause; waker_keep_armed(&waker) && (pause = work(follower)) >= 0;) {
        pthread_mutex_unlock(&follower->lock);
        await_event(follower, pause);
        pthread_mutex_lock(&follower->lock);
    }
    release_all(follower, &waker);
    follower->is_running = false;
    pthread_mutex_unlock(&follower->lock);
    waker_disarm(&waker);
    return NULL;
}

static void join(struct follower *follower)
{
    if (follower->has_thread)
        pthread_join(follower->thread, NULL);
    follower->has_thread = follower->must_end = false;
}

static void start(struct follower *follower)
{
    sigset_t children;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    join(follower);
    if (follower->stops < 0)
        follower->stops = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    if (follower->requests < 0)
        follower->requests = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!follower->clerk)
        follower->clerk = clerk_start();
    follower->is_running = follower->has_thread =
        follower->stops >= 0 && follower->requests >= 0 && follower->clerk &&
        threads_start(&follower->thread, follow, follower);
}

/* A thread that is no longer ordered stays until its next stop, and a look has seen all its stops.
 */
static void withdraw(struct follower *follower, const void *owner, const follow_order_vec *orders)
{
    size_t kept = 0;

    VEC_EACH (followed, &follower->threads) {
        bool is_withdrawn =
            followed->owner == owner && !VEC_FIND(orders, &followed->order.tid, proc_compare_pids);

        if (is_withdrawn)
            followed->order.is_wanted = followed->order.is_exposed = false;
        if (is_withdrawn && !followed_is_traced(followed) && !followed->log.stops &&
            !followed->had_stops)
            VEC_FREE(&followed->log.contacts);
        else
            follower->threads.items[kept++] = *followed;
    }
    follower->threads.count = kept;
}

static void take_order(struct follower *follower, const void *owner,
                       const struct follow_order *order)
{
    struct followed *followed = find(follower, order->tid);

    if (!followed && follower->threads.count < MAX_FOLLOWED)
        followed = VEC_PUSH(&follower->threads, { owner, .log.tid = order->tid });
    if (!followed || followed->owner != owner)
        return;
    if (order->is_wanted && !followed->order.is_wanted && followed_is_traced(followed))
        followed->log.followed_since = duration_now();
    followed->order = *order;
}

void follower_order(struct follower *follower, const void *owner, const follow_order_vec *orders)
{
    pthread_mutex_lock(&follower->lock);
    withdraw(follower, owner, orders);
    VEC_EACH (order, orders)
        take_order(follower, owner, order);
    follower->has_new_orders = true;
    if (follower->is_running)
        eventfd_write(follower->requests, 1);
    else if (orders->count > 0)
        start(follower);
    pthread_mutex_unlock(&follower->lock);
}

void follower_dismiss(struct follower *follower, pid_t tid)
{
    pthread_mutex_lock(&follower->lock);

    struct followed *followed = find(follower, tid);
    if (followed)
        followed->order.is_wanted = false;
    pthread_mutex_unlock(&follower->lock);
}

follow_log_vec follower_take_logs(struct follower *follower, const void *owner)
{
    follow_log_vec logs = { 0 };

    pthread_mutex_lock(&follower->lock);
    VEC_EACH (followed, &follower->threads) {
        if (followed->owner != owner)
            continue;

        struct follow_log *log = VEC_PUSH(&logs, followed->log);
        if (!followed->order.is_wanted || followed->state == FOLLOWED_LEAVING)
            log->followed_since = 0;
        if (followed->state == FOLLOWED_RUNNING && !followed->is_restarting)
            log->moved_at = duration_now();
        if (log->stopped_at)
            log->sleeps = proc_status_number(log->tid, "voluntary_ctxt_switches:", 10);
        followed->had_stops = followed->log.stops > 0;
        followed->log.stops = 0;
        *followed->log.errand = '\0';
        followed->log.contacts = (contact_vec){ 0 };
    }
    pthread_mutex_unlock(&follower->lock);
    return logs;
}

void follower_let_go(struct follower *follower)
{
    pthread_mutex_lock(&follower->lock);
    follower->must_end = true;
    if (follower->is_running)
        eventfd_write(follower->requests, 1);
    pthread_mutex_unlock(&follower->lock);
    join(follower);
}

enum stack_gap follower_capture(struct follower *follower, const struct process *process,
                                struct thread *thread, int memory_fd, enum capture_need need,
                                enum stop_policy policy, struct capture *capture)
{
    pthread_mutex_lock(&follower->lock);

    const struct followed *followed = find(follower, thread->tid);
    bool is_traced = followed && followed_is_traced(followed);
    follower->captured = thread->tid;
    pthread_mutex_unlock(&follower->lock);

    enum stack_gap gap =
        capture_thread(process, thread, memory_fd, is_traced ? MIN(need, NEED_POSITION) : need,
                       is_traced ? STOP_NEVER : policy, NULL, capture);

    pthread_mutex_lock(&follower->lock);
    if (is_traced && gap == GAP_NONE && capture->stack_size == 0 &&
        followed->state == FOLLOWED_IN_CALL && followed->call.sp == thread->sample.call.sp &&
        followed->call.pc == thread->sample.call.pc)
        capture->registers = arch_from_ptrace(&followed->user);
    follower->captured = 0;
    pthread_mutex_unlock(&follower->lock);
    return gap;
}
