#include "follow/clerk.h"

#include <pthread.h>

#include "base/alloc.h"
#include "os/threads.h"

#define ANSWER_LIMIT (150 * MILLISECOND)

struct clerk {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_busy; /* until then, the rest is the clerk's */
    pid_t pid, tid;
    struct call call;
    struct call_facts facts;
};

static _Noreturn void *serve(void *argument)
{
    struct clerk *clerk = argument;

    for (;;) {
        pthread_mutex_lock(&clerk->lock);
        while (!clerk->is_busy)
            pthread_cond_wait(&clerk->changed, &clerk->lock);
        pthread_mutex_unlock(&clerk->lock);

        VEC_FREE(&clerk->facts.contacts); /* of an answer that came too late */
        clerk->facts = errand_examine(clerk->pid, clerk->tid, &clerk->call);

        pthread_mutex_lock(&clerk->lock);
        clerk->is_busy = false;
        pthread_mutex_unlock(&clerk->lock);
        pthread_cond_broadcast(&clerk->changed);
    }
}

struct clerk *clerk_start(void)
{
    AUTO_FREE struct clerk *clerk = alloc_zeroed(1, sizeof *clerk);
    pthread_condattr_t attributes;
    pthread_t thread;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&clerk->changed, &attributes);
    pthread_mutex_init(&clerk->lock, NULL);
    return threads_start(&thread, serve, clerk) ? TAKE(clerk) : NULL;
}

struct call_facts clerk_examine(struct clerk *clerk, pid_t pid, pid_t tid, const struct call *call)
{
    if (errand_is_ruled_out(call))
        return (struct call_facts){ .risk = RISK_NONE };

    struct call_facts facts = { .risk = RISK_ALWAYS };
    struct timespec deadline = duration_to_timespec(duration_now() + ANSWER_LIMIT);

    pthread_mutex_lock(&clerk->lock);
    if (!clerk->is_busy) {
        clerk->is_busy = true;
        clerk->pid = pid;
        clerk->tid = tid;
        clerk->call = *call;
        pthread_cond_broadcast(&clerk->changed);
        while (clerk->is_busy &&
               pthread_cond_timedwait(&clerk->changed, &clerk->lock, &deadline) == 0)
            continue;
        if (!clerk->is_busy) {
            facts = clerk->facts;
            clerk->facts.contacts = (contact_vec){ 0 };
        }
    }
    pthread_mutex_unlock(&clerk->lock);
    return facts;
}
