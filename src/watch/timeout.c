#include "watch/timeout.h"

#include <signal.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "os/proc.h"

/* A suspension is measured to within a slice. */
#define SLICES 20
#define SHORTEST_SLICE (10 * MILLISECOND)
#define LONGEST_SLICE (5 * SECOND)

/* How late a busy machine may wake the watcher before it counts as having been frozen. */
#define LATENESS (500 * MILLISECOND)

static duration full_slice(const struct timeout *timeout)
{
    return MIN(MAX(timeout->limit / SLICES, SHORTEST_SLICE), LONGEST_SLICE);
}

duration timeout_slice(const struct timeout *timeout)
{
    return timeout->limit ? MIN(full_slice(timeout), timeout->limit - timeout->used) : DURATION_MAX;
}

static bool is_stopped(const struct job *job)
{
    AUTO_VEC job_member_vec members = { 0 };
    bool stopped = proc_state(job->root) == 'T';

    if (stopped)
        job_list(job, &members);
    VEC_EACH (member, &members) {
        char state = proc_state(member->pid);
        stopped &= state == 'T' || state == 'Z' || state == 'X';
    }
    return stopped;
}

/* The watcher blocks SIGCONT, which so stays as proof that it was stopped along with the job. */
static bool was_continued(void)
{
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCONT);
    return sigtimedwait(&wanted, NULL, &(struct timespec){ 0 }) == SIGCONT;
}

void timeout_count(struct timeout *timeout, const struct job *job, duration planned)
{
    if (!timeout->limit)
        return;

    duration now = duration_now(), passed = timeout->counted_at ? now - timeout->counted_at : 0;
    if (was_continued() || passed > planned + LATENESS)
        passed = MIN(passed, full_slice(timeout));
    if (!is_stopped(job))
        timeout->used += passed;
    timeout->counted_at = now;
}

bool timeout_is_up(const struct timeout *timeout)
{
    return timeout->limit && timeout->used >= timeout->limit;
}
