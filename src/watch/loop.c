#include "watch/loop.h"

#include <sys/param.h>

#include "os/stderr.h"

/*
 * A deadlock beside a busy thread takes some looks to prove, so no verdict is final before these.
 */
#define SETTLING_LOOKS 7
#define SETTLING_TIME (2 * SECOND)

#define BLIND_LOOKS 3                  /* after which a job counts as unreadable */
#define SECOND_LOOK_DELAY (SECOND / 4) /* after a hook */

struct loop {
    const struct loop_plan *plan;
    const struct supervisor *supervisor;
    struct subject *subjects, *end;
    int alarm;
    duration next_look;
};

#define SUBJECT_EACH(subject, loop)                                                                \
    for (struct subject *subject = (loop)->subjects; (subject) < (loop)->end; (subject)++)

void subject_start(struct subject *subject, const struct loop_plan *plan)
{
    subject->watch = watch_new(&subject->job, &plan->watch);
    subject->actor = (struct actor){ .settings = &plan->act, .job = &subject->job };
    subject->timeout = (struct timeout){ .limit = plan->timeout, .counted_at = duration_now() };
}

void subject_clear(struct subject *subject)
{
    act_clear(&subject->actor);
    watch_free(subject->watch);
    job_clear(&subject->job);
}

static void tally(struct subject *subject, const struct report *report)
{
    duration now = duration_now();

    if (subject->looks++ == 0)
        subject->first_look_at = now;
    if (subject->streak == 0 || subject->verdict != report->judgement.verdict) {
        subject->verdict = report->judgement.verdict;
        subject->streak = 0;
        subject->streak_began_at = now;
    }
    subject->streak++;
}

static bool has_settled(unsigned looks, duration since)
{
    return looks >= SETTLING_LOOKS && duration_now() - since >= SETTLING_TIME;
}

static bool has_certain_finding(const struct report *report)
{
    VEC_EACH (finding, &report->judgement.findings) {
        if (finding->confidence == CONFIDENCE_CERTAIN)
            return true;
    }
    return false;
}

/* Whether more looks could not change the verdict, within about the patience. */
static bool has_verdict(const struct loop_plan *plan, const struct subject *subject,
                        const struct report *report)
{
    if (has_certain_finding(report))
        return true;
    if (report->judgement.verdict == VERDICT_UNKNOWN && subject->streak >= BLIND_LOOKS)
        return true;
    if (!has_settled(subject->looks, subject->first_look_at))
        return false;
    if (report->judgement.verdict == VERDICT_WORKING &&
        has_settled(subject->streak, subject->streak_began_at))
        return true;

    /* A quiet spell that began a little after the first look is seen through, but no later one. */
    duration patience = plan->watch.patience;
    duration not_quiet = duration_now() - subject->first_look_at - report->judgement.quiet_for;
    return report->judgement.findings.count || report->judgement.quiet_for >= patience ||
           not_quiet > SETTLING_TIME + plan->watch.interval + patience / 10;
}

/* A hang that --kill=certain would spare is given the looks that a proof takes. */
static bool has_hung(const struct loop_plan *plan, const struct subject *subject)
{
    return subject->verdict == VERDICT_HUNG &&
           (plan->act.kill != CONFIDENCE_CERTAIN ||
            has_settled(subject->streak, subject->streak_began_at));
}

static void finish(const struct loop *loop, struct subject *subject)
{
    subject->done = true;
    if (loop->plan->show)
        loop->plan->show(subject, loop->plan->context);
}

/* Someone who relies on the watch must hear that it sees nothing. */
static void warn_if_blind(const struct subject *subject, const struct report *report)
{
    if (report->judgement.verdict != VERDICT_UNKNOWN || subject->streak != BLIND_LOOKS ||
        subject->closing)
        return;
    VEC_EACH (warning, &report->snapshot.warnings)
        stderr_say("%s", *warning);
}

static void consider(struct loop *loop, struct subject *subject, enum look_depth depth)
{
    const struct loop_plan *plan = loop->plan;
    const struct report *report = watch_report(subject->watch);
    bool last = plan->goal == LOOP_TO_HANG && has_hung(plan, subject);

    if (plan->goal == LOOP_TO_VERDICT) {
        /* The last look is shown, so it needs its stacks. */
        subject->closing = subject->closing || has_verdict(plan, subject, report);
        last = subject->closing && (depth == LOOK_STACKS || report->judgement.findings.count);
        if (!last)
            return;
    }
    warn_if_blind(subject, report);

    enum act_result result =
        act_on_findings(&subject->actor, report, last ? ACT_SILENT : ACT_ALOUD);
    if (result == ACT_LOOK_AGAIN)
        loop->next_look = duration_now() + MIN(plan->watch.interval, SECOND_LOOK_DELAY);
    else if (result == ACT_ENDED || last)
        finish(loop, subject);
}

static void visit(struct loop *loop, struct subject *subject)
{
    const struct loop_plan *plan = loop->plan;
    struct report *report = watch_report(subject->watch);
    bool timed_out = timeout_is_up(&subject->timeout);
    bool shown = plan->goal == LOOP_TO_COUNT || plan->act.record || subject->closing || timed_out;
    enum look_depth depth = shown ? LOOK_STACKS : LOOK_JUDGE;

    supervisor_allow(loop->supervisor, WATCH_LOOK_LIMIT);

    /* A job that ends in the middle of a look leaves nothing to be seen. */
    if (!watch_look(subject->watch, depth) ||
        (report->judgement.verdict == VERDICT_UNKNOWN && job_has_ended(&subject->job))) {
        subject->ended = true;
        finish(loop, subject);
        return;
    }
    tally(subject, report);
    if (plan->looked)
        plan->looked(subject, report);
    if (timed_out)
        timeout_add_finding(&subject->timeout, &subject->job, report);
    act_record(&subject->actor, report);

    if (plan->goal != LOOP_TO_COUNT)
        consider(loop, subject, depth);
    else if (subject->looks == plan->count)
        finish(loop, subject);
    else if (plan->show)
        plan->show(subject, plan->context);
}

/* Counts running time, and gives the longest sleep that the time limits allow. */
static duration count_time(const struct loop *loop, duration planned)
{
    duration longest = DURATION_MAX;

    SUBJECT_EACH (subject, loop) {
        if (!subject->done) {
            timeout_count(&subject->timeout, &subject->job, planned);
            longest = MIN(longest, timeout_slice(&subject->timeout));
        }
    }
    return longest;
}

/* Sleeps until a look is due. False if the alarm came first. */
static bool await_look(const struct loop *loop)
{
    for (duration pause = WATCH_LOOK_LIMIT;;) {
        duration longest = count_time(loop, pause), left = loop->next_look - duration_now();

        pause = MAX(MIN(longest, left), 0);
        supervisor_allow(loop->supervisor, pause + WATCH_LOOK_LIMIT);

        struct timespec length = duration_to_timespec(pause);
        if (ppoll(&(struct pollfd){ loop->alarm, POLLIN, 0 }, 1, &length, NULL) > 0)
            return false;
        if (pause == 0)
            return true;
    }
}

void loop_run(const struct loop_plan *plan, const struct supervisor *supervisor,
              struct subject *subjects, size_t count, int alarm)
{
    duration interval = plan->watch.interval;
    struct loop loop = { plan, supervisor, subjects, subjects + count, alarm, duration_now() };

    if (plan->goal == LOOP_TO_END)
        loop.next_look += interval;
    SUBJECT_EACH (subject, &loop)
        subject->actor.supervisor = supervisor;

    for (size_t left = count; left > 0 && await_look(&loop);) {
        duration due = loop.next_look = duration_now() + interval;

        SUBJECT_EACH (subject, &loop) {
            if (!subject->done) {
                visit(&loop, subject);
                left -= subject->done;
            }
        }
        /* However slow the looks, the job gets some time to itself between them. */
        if (loop.next_look == due)
            loop.next_look = MAX(due, duration_now() + interval / 2);
    }
}
