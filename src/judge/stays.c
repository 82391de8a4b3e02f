#include "judge/stays.h"

#include <sys/param.h>

#include "base/hash.h"
#include "judge/clock.h"
#include "judge/work.h"
#include "model/noted.h"
#include "model/own_code.h"

/* One sighting elsewhere may be part of a tick, such as a wait for an interpreter's lock. */
static void sight(struct stay *stay, uint64_t place, duration now)
{
    if (place == stay->place)
        stay->other = 0;
    else if (place == stay->other)
        *stay = (struct stay){ .place = place, .since = stay->other_since };
    else if (stay->other || !stay->place)
        *stay = (struct stay){ .place = place, .since = now };
    else
        *stay = (struct stay){ stay->place, stay->since, place, now };
}

/* A timed wait may be for a new object each time, so only the call and its caller count. */
static uint64_t mark_call(const struct call *call)
{
    return hash_number(hash_number(hash_number(HASH_START, (uint64_t)call->number), call->sp),
                       call->pc);
}

static uint64_t mark_frame(const struct frame *frame)
{
    return frame ? hash_number(hash_string(HASH_START, frame->function), frame->line) : 0;
}

/* An interpreter makes all its waits from one place, which only its own frames tell apart. */
static bool has_changed_line(struct thread *thread, const struct stack *users)
{
    const struct thread_sample *sample = &thread->sample;
    uint64_t *own_place = &thread->history.own_place, before = *own_place;

    if (before && !sample->was_read && !sample->ran)
        return false;

    /* In the middle of a tick it may be anywhere. */
    if (!thread->stack || sample->detail < DETAIL_FRAMES ||
        (sample->stale && !thread_spins(thread)) ||
        (before && (thread_wait(thread)->kind == WAIT_NONE || thread->history.stay.other)))
        return false;

    const struct frame *frame = stack_find_program(thread->stack);
    *own_place = mark_frame(frame);
    if (frame)
        thread->history.author = AUTHOR_USER;
    else if (thread->history.author != AUTHOR_USER)
        thread->history.author =
            stack_is_librarys(thread->stack, users) ? AUTHOR_LIBRARY : AUTHOR_UNKNOWN;
    return before && frame && frame->kind == FRAME_MANAGED && !frame->guessed &&
           *own_place != before;
}

/*
 * For a thread that is seen at its place: whether its wait keeps ending before the timeout, and so
 * with what it waits for. Once is not enough, as one turn may be counted at two looks.
 */
static bool is_answered(struct thread *thread, duration now)
{
    struct turns *turns = &thread->history.turns;
    bool was_early = turns->was_early, has_turned = thread->history.woke_at > turns->seen_at;

    if (has_turned) {
        turns->was_early = now - turns->began_after < turns->timeout;
        turns->has_timed_out |= !turns->was_early;
        turns->passed = turns->was_early ? turns->passed : turns->timeout;
        turns->began_after = turns->seen_at;
    }
    turns->timeout = MAX(turns->timeout, thread_wait(thread)->timeout);
    turns->seen_at = now;
    return has_turned && was_early && turns->was_early;
}

static void remember_thread(const struct process *process, struct thread *thread,
                            const struct stack *users, const struct job_history *job,
                            duration elapsed)
{
    const struct thread_sample *sample = &thread->sample;
    struct thread_history *history = &thread->history;
    duration since = history->stay.since;
    bool has_moved = sample->is_new || job->suspended || work_is_over_a_line(thread, elapsed);

    if (thread_is_asleep(thread) && !thread_spins(thread)) {
        sight(&history->stay, mark_call(&sample->call), job->now);
        if (!history->stay.other && history->stay.since == since)
            has_moved |= is_answered(thread, job->now);
    }
    if (has_changed_line(thread, users) || has_moved)
        history->stay.since = history->stay.other_since = job->now;
    if (history->stay.since != since)
        history->turns = (struct turns){ .timeout = thread_wait(thread)->timeout,
                                         .began_after = MAX(history->woke_at - elapsed, 0),
                                         .seen_at = job->now };
    if (sample->reaped && !sample->is_new)
        history->reaped_at = job->now;
    if (sample->was_followed) {
        history->followed_for += elapsed;
        history->followed_cost += work_cost_of_turns(process, thread);
    }
}

/* A fork server reaps on behalf of its parent, which learns of that only when it next looks. */
static void pass_on_reaping(const struct snapshot *snapshot, const struct process *process,
                            const struct thread *thread)
{
    const struct process *parent = snapshot_process(snapshot, process->ppid);

    if (!parent || !thread_is_launcher(thread) || !thread->sample.reaped)
        return;
    VEC_EACH (other, &parent->threads)
        other->history.reaped_at = MAX(other->history.reaped_at, thread->history.reaped_at);
}

/* The next wait of a task that a timer wakes is the same wait. */
static uint64_t mark_tasks(const struct process *process)
{
    uint64_t place = HASH_START;

    VEC_EACH (task, &process->tasks) {
        if (!task_is_librarys(process, task->id))
            place += hash_number(
                hash_number(HASH_START, task->id),
                task_is_timed(process, task) ? 0 : task->wait_mark + task->wait.backlog);
    }
    return place;
}

/* A timeout beyond the horizon is no answer to a hang, but a sleep of any length is the work. */
static bool may_be_work(const struct process *process, const struct timer *timer, duration horizon)
{
    const struct task *task = process_task(process, timer->wakes);

    return !task_is_librarys(process, timer->wakes) &&
           (timer->due <= horizon || (task && task->wait.kind == WAIT_SLEEP));
}

static void remember_tasks(struct process *process, const struct progress *progress)
{
    struct process_history *history = &process->history;

    if (process->tasks.count > 0)
        sight(&history->tasks, mark_tasks(process), progress->now);

    /* Near its end, a long timer looks like a short one that is set again and again. */
    VEC_EACH (timer, &process->timers) {
        if (!timer->period && timer->due >= progress->patience - progress->patience / 4 &&
            may_be_work(process, timer, progress->horizon))
            history->timer_due_at =
                MAX(history->timer_due_at, progress->now + MIN(timer->due, 366 * DAY));
    }
}

/* What only frames tell, which most looks do not read. */
static void remember_authors(struct process *process)
{
    struct process_history *history = &process->history;
    uint64_t place = mark_tasks(process), before = history->library_tasks, others = 0;

    history->has_own_tasks = false;
    history->library_tasks = 0;
    VEC_EACH (task, &process->tasks) {
        history->has_own_tasks |= stack_find_program(task->stack) != NULL;
        *(stack_is_librarys(task->stack, NULL) ? &history->library_tasks : &others) |=
            task_bit(task->id);
    }
    history->library_tasks &= ~others;
    if (history->library_tasks == before)
        return;
    history->timer_due_at = 0;
    if (history->tasks.place == place)
        history->tasks.place = mark_tasks(process);
}

/* What turns did before the user's work last moved says nothing of its present wait. */
static void forget_turns(struct snapshot *snapshot, const struct progress *progress)
{
    duration now = progress->now;
    bool has_moved = snapshot->history.light_since == now;

    THREAD_EACH (process, thread, snapshot)
        has_moved |= process->history.tasks.since == now ||
                     (thread->history.author == AUTHOR_USER && thread->history.stay.since == now);
    THREAD_EACH (process, thread, snapshot) {
        /* The one turn that was missed may be the one that looks outside. */
        bool has_gap = thread->sample.ran && !thread->sample.was_followed &&
                       clock_left_to_follow(progress, thread) > 0;

        if (has_moved || has_gap || thread->errand)
            thread->history.followed_for = thread->history.followed_cost = 0;
    }
}

static const struct stack *find_own_stack(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->sample.detail >= DETAIL_FRAMES && stack_find_program(thread->stack))
            return thread->stack;
    }
    return NULL;
}

void stays_remember(struct snapshot *snapshot, duration patience)
{
    struct job_history *job = &snapshot->history;
    duration elapsed = MAX(job->now - job->looked_at, 0);
    const struct progress progress = progress_measure(snapshot, patience);
    bool is_light = job->light_since && !job->suspended;

    VEC_EACH (process, &snapshot->processes) {
        const struct stack *users = find_own_stack(process);
        bool was_read = false;

        VEC_EACH (thread, &process->threads) {
            remember_thread(process, thread, users, job, elapsed);
            pass_on_reaping(snapshot, process, thread);
            was_read |= thread->sample.was_read;
        }
        if (was_read && snapshot->depth >= DEPTH_FRAMES)
            remember_authors(process);
        if (was_read)
            remember_tasks(process, &progress);

        /* What the first look finds is of the job's whole past. */
        if (job->now > 0 && work_is_over_ticks(process, elapsed)) {
            is_light = false;
            if (process_does_chores(process))
                job->active_at = job->now;
        }
    }
    if (!is_light)
        job->light_since = MAX(job->now, 1);
    forget_turns(snapshot, &progress);
    job->looked_at = job->now;
}
