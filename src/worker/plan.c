#include "worker/plan.h"

#include "model/noted.h"

struct plan plan_make(const struct snapshot *snapshot, enum depth depth)
{
    struct plan plan = { .depth = depth };

    THREAD_EACH (process, thread, snapshot) {
        plan.job_is_busy |= thread->sample.state == 'R' && thread->history.was_runnable &&
                            !process->may_spin && !thread_spins(thread);
    }
    return plan;
}

static enum detail plan_routine(const struct process *process, const struct thread *thread)
{
    const struct thread_sample *sample = &thread->sample;

    if (!thread_is_asleep(thread) || sample->ran || thread_spins(thread))
        return DETAIL_OUTLINE;

    /* A lock can change hands while its waiter sleeps. */
    bool may_differ = sample->detail == DETAIL_OUTLINE || sample->stale ||
                      (process->sample.ran && wait_is_for_lock(&thread->wait));
    return may_differ ? DETAIL_WAIT : DETAIL_OUTLINE;
}

static bool is_private(const struct process *process, const struct wait *wait)
{
    VEC_EACH (holder, &wait->holders) {
        if (!(holder->kind == HOLDER_SHARER && holder->id == process->pid) &&
            !(holder->kind == HOLDER_THREAD && process_thread(process, holder->id)))
            return false;
    }
    return wait->kind != WAIT_POLL && wait->reach < REACH_OUTSIDE;
}

static enum detail plan_survey(const struct plan *plan, const struct process *process,
                               const struct thread *thread)
{
    bool asleep = thread_is_asleep(thread);

    if (thread_spins(thread) || (thread->sample.may_yield && process->never_spins) ||
        (process->may_spin && (!asleep || thread->sample.stale)))
        return DETAIL_STACK;
    if (!asleep)
        return DETAIL_OUTLINE;
    if (!plan->job_is_busy && thread->sample.detail < DETAIL_STACK)
        return DETAIL_STACK;

    /* While this process sleeps, others can open and close files, but not change its memory. */
    bool is_settled = thread->sample.detail >= DETAIL_WAIT && !thread->sample.stale &&
                      !process->sample.ran && !process->may_spin &&
                      (is_private(process, &thread->wait) ||
                       (plan->job_is_still && !wait_leads_outside(&thread->wait)));
    return is_settled ? DETAIL_OUTLINE : DETAIL_WAIT;
}

enum detail plan_thread(const struct plan *plan, const struct process *process,
                        const struct thread *thread)
{
    const struct thread_sample *sample = &thread->sample;

    if (!thread_is_live(thread) || sample->call.status == CALL_REFUSED ||
        sample->call.status == CALL_GONE)
        return DETAIL_OUTLINE;
    if (plan->depth == DEPTH_ROUTINE)
        return plan_routine(process, thread);
    if (plan->depth == DEPTH_SURVEY ||
        (plan->depth == DEPTH_FRAMES && !thread_is_asleep(thread) && !thread_spins(thread)))
        return plan_survey(plan, process, thread);

    enum detail wanted = plan->depth == DEPTH_FRAMES ? DETAIL_FRAMES : DETAIL_SHOWN;
    bool is_current = sample->detail >= wanted && !sample->stale && !thread_spins(thread);
    return is_current && thread_is_asleep(thread) ? DETAIL_WAIT : wanted;
}

bool plan_includes(const struct plan *plan, const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        /* Only a survey can learn that a process whose threads all run may be spinning. */
        if (plan_thread(plan, process, thread) != DETAIL_OUTLINE ||
            (plan->depth == DEPTH_SURVEY && thread->sample.call.status == CALL_RUNNING))
            return true;
    }
    return false;
}
