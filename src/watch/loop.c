#include "watch/loop.h"

#include <sys/param.h>

#include "act/save.h"
#include "base/hash.h"
#include "judge/progress.h"
#include "watch/look.h"
#include "watch/usual_places.h"

#define SECOND_LOOK_DELAY (SECOND / 4) /* after a hook */

/* Reading counters takes microseconds, unless the process holds one of the kernel's locks. */
#define COUNTERS_LIMIT (5 * SECOND)

/* Changes whenever the hangs or their culprits do. 0 if there is none. */
static uint64_t hash_hangs(const struct judgement *judgement)
{
    uint64_t hash = 0;

    VEC_EACH (finding, &judgement->findings) {
        if (!finding_is_hang(finding))
            continue;
        hash =
            hash_number(hash_number(hash ?: HASH_START, finding->fingerprint), finding->confidence);
        hash = hash_number(hash, finding->spared_for > 0);
        hash = hash_bytes(hash, finding->threads.items, finding->culprits * sizeof(pid_t));
    }
    return hash;
}

/* A wait that is entered again and again is not seen at every look. */
static bool may_be_between_ticks(const struct watched *watched)
{
    const struct job_history *history = &watched->report.snapshot.history;

    return history->now - history->light_since >= history->patience;
}

/* A managed lock's owner is believed only once two readings agree. */
static bool has_new_owner(const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread->history.owner_is_new)
            return true;
    }
    return false;
}

static void look_again(struct watched *watched)
{
    save_snapshot(&watched->responder, &watched->report);
    look(watched, DEPTH_CONFIRM);
}

static void confirm_owners(struct watched *watched)
{
    if (has_new_owner(&watched->report.snapshot))
        look_again(watched);
}

static void look_and_judge(struct watched *watched, enum depth depth)
{
    const struct judgement *judgement = &watched->report.judgement;
    const struct snapshot *snapshot = &watched->report.snapshot;
    duration patience = watched->settings.policy.patience;

    look(watched, depth);
    if (depth == DEPTH_CONFIRM)
        confirm_owners(watched);
    if (snapshot->files.paths && snapshot->files.samples == 0 &&
        progress_measure(snapshot, patience).unchanged_for >= patience)
        usual_places_sample(watched, MAX(depth, DEPTH_STACKS));
    watched_judge(watched);
    if (depth < DEPTH_ROUTINE)
        return;

    /* Cached waits may be stale. They are read again before a new finding is reported. */
    uint64_t hangs = hash_hangs(judgement);
    bool is_news = hangs ? hangs != watched->confirmed || watched->responder.wants_second_look
                         : watched->confirmed && may_be_between_ticks(watched);
    if (is_news && depth < DEPTH_CONFIRM) {
        look_again(watched);
        confirm_owners(watched);
        watched_judge(watched);
    }
    watched->confirmed = hash_hangs(judgement);
}

static void count_look(struct watched *watched, enum verdict earlier)
{
    duration now = duration_now();

    if (watched->looks++ == 0)
        watched->first_look_at = now;
    if (watched->streak == 0 || watched->report.judgement.verdict != earlier) {
        watched->streak = 0;
        watched->streak_began_at = now;
    }
    watched->streak++;
}

bool loop_look(struct watched *watched, enum depth depth)
{
    const struct judgement *judgement = &watched->report.judgement;
    enum verdict earlier = judgement->verdict;

    supervisor_allow(watched->responder.supervisor,
                     depth == DEPTH_COUNTERS ? COUNTERS_LIMIT : SUPERVISOR_STEP_LIMIT);
    if (job_has_ended(&watched->job))
        return false;
    look_and_judge(watched, depth);

    /* A job that ends in the middle of a look leaves nothing to be seen. */
    if (judgement->verdict == VERDICT_UNKNOWN && job_has_ended(&watched->job))
        return false;
    count_look(watched, earlier);
    save_look(&watched->responder, &watched->report);
    return true;
}

static void take_turn(const struct loop *loop, struct watched *watched)
{
    struct supervisor_shared *shared = watched->responder.supervisor->shared;
    bool timed_out = timeout_is_up(&watched->timeout);
    bool is_shown = timed_out || watched->settings.act.record;

    if (timed_out)
        watched->report.snapshot.event =
            (struct event){ EVENT_TIMEOUT, watched->job.root, .limit = watched->timeout.limit };
    shared->job = watched->job.root;
    watched->ended =
        !loop_look(watched, is_shown ? MAX(watched->asked, DEPTH_STACKS) : watched->asked);

    enum depth next = loop->next(watched);
    watched->asked = watched->ended ? DEPTH_NONE : next;
    if (!watched->asked)
        following_clear(&watched->following);
    shared->job = 0;
}

/* Counts running time, and gives the longest sleep that the time limits allow. */
static duration count_time(struct watched *const *jobs, size_t count, duration planned)
{
    duration longest = DURATION_MAX;

    for (size_t i = 0; i < count; i++) {
        if (jobs[i]->asked) {
            timeout_count(&jobs[i]->timeout, &jobs[i]->job, planned);
            longest = MIN(longest, timeout_slice(&jobs[i]->timeout));
        }
    }
    return longest;
}

/* Sleeps until `due`, or until a time limit is up. False if the alarm came first. */
static bool await_look(const struct loop *loop, struct watched *const *jobs, size_t count,
                       duration due)
{
    for (duration pause = SUPERVISOR_STEP_LIMIT;;) {
        duration longest = count_time(jobs, count, pause), left = due - duration_now();

        pause = MAX(MIN(longest, left), 0);
        supervisor_allow(jobs[0]->responder.supervisor, pause + SUPERVISOR_STEP_LIMIT);

        struct timespec length = duration_to_timespec(pause);
        struct pollfd alarm = { loop->alarm ? *loop->alarm : -1, POLLIN, 0 };
        if (ppoll(&alarm, 1, &length, NULL) > 0)
            return false;
        if (pause == 0)
            return true;
    }
}

void loop_run(const struct loop *loop, struct watched *const *jobs, size_t count)
{
    duration due = duration_now() + (loop->waits_first ? loop->interval : 0);
    size_t left = 0;

    for (size_t i = 0; i < count; i++) {
        if (jobs[i]->looks == 0 && !jobs[i]->ended)
            jobs[i]->asked = loop->next(jobs[i]);
        left += jobs[i]->asked != DEPTH_NONE;
    }
    while (left > 0 && await_look(loop, jobs, count, due)) {
        bool is_hurried = false;

        due = duration_now() + loop->interval;
        for (size_t i = 0; i < count; i++) {
            if (!jobs[i]->asked)
                continue;
            take_turn(loop, jobs[i]);
            left -= jobs[i]->asked == DEPTH_NONE;
            is_hurried |= jobs[i]->responder.wants_second_look;
        }

        /* However slow the looks, the job gets some time to itself between them. */
        due = is_hurried ? duration_now() + MIN(loop->interval, SECOND_LOOK_DELAY)
                         : MAX(due, duration_now() + loop->interval / 2);
    }
}
