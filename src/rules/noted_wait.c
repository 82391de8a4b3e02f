#include "rules/noted_wait.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/noted.h"
#include "model/own_code.h"
#include "model/signals.h"

#define DECORATORS "_*|wrapper|wrapped|inner|decorate_*"

#define OF_A_WAIT                                                                                  \
    (DISREGARD(DEADLINE) | DISREGARD(CPU) | DISREGARD(HOLDERS) | DISREGARD(LISTENER) |             \
     DISREGARD(STRANGERS))

struct noting {
    const struct snapshot *snapshot;
    struct process *process;
    const struct thread *thread;
    const struct note *note;
    struct wait *wait;
};

static void replace(struct wait *wait, struct wait other)
{
    wait_clear(wait);
    *wait = other;
}

static bool polls(const struct noting *noting)
{
    return noting->note->disregards & DISREGARD(CPU);
}

/* Which of its calls a loop is caught in is chance. */
static void make_loop(const struct noting *noting)
{
    replace(noting->wait, (struct wait){ WAIT_SLEEP, DEADLINE_RETRY, .reach = REACH_JOB });
    wait_add_holder(noting->wait, (struct holder){ HOLDER_SHARER, .id = noting->process->pid });
}

/* It passes on what the library's other processes do, whichever call it is caught in. */
static void make_chores(const struct noting *noting)
{
    const struct process *process = noting->process;

    make_loop(noting);
    noting->wait->kind = WAIT_POLL;
    if (process_does_chores(snapshot_process(noting->snapshot, process->ppid)))
        wait_add_holder(noting->wait, (struct holder){ HOLDER_SHARER, .id = process->ppid });
    if (noting->note->awaits != AWAITS_CHILDREN)
        return;
    VEC_EACH (child, &noting->snapshot->processes) {
        if (child->ppid == process->pid && child->sample.live_tid)
            VEC_PUSH(&noting->wait->holders, (struct holder){ HOLDER_SHARER, .id = child->pid });
    }
}

static struct holder as_sharer(struct holder holder)
{
    if (holder.kind == HOLDER_PROCESS)
        holder.kind = HOLDER_SHARER;
    holder.by_channel = holder.stray = false;
    return holder;
}

static void drop_ownership(const struct noting *noting)
{
    VEC_EACH (holder, &noting->wait->holders) {
        *holder = as_sharer(*holder);
        if (!holder->set)
            continue;

        struct holder_set sharers = { .is_guess = holder->set->is_guess };
        VEC_EACH (member, &holder->set->members)
            VEC_PUSH(&sharers.members, as_sharer(*member));
        holder->set = catalog_holders(noting->snapshot->catalog, &sharers);
        VEC_FREE(&sharers.members);
    }
    wait_widen(noting->wait, REACH_JOB);
}

/*
 * Whoever would connect is on the chain in its own right. Whatever else is polled beside the
 * listener, or could not be read, may still lead outside.
 */
static void drop_listener(const struct noting *noting)
{
    struct wait *wait = noting->wait;
    bool has_far_end = false;
    size_t kept = 0;

    VEC_EACH (holder, &wait->holders) {
        if (holder->kind == HOLDER_ANYONE && holder->task == ANY_CLIENT)
            continue;
        has_far_end |= holder->kind == HOLDER_ANYONE;
        wait->holders.items[kept++] = *holder;
    }

    bool only_listens =
        text_matches(wait->call, "accept*") || noting->note->awaits == AWAITS_CHILDREN;
    wait->holders.count = only_listens && wait->reach >= REACH_OUTSIDE ? 0 : kept;
    if (only_listens || (wait->only_peers_are_outside && !has_far_end))
        wait->reach = REACH_JOB;
}

/* An owner that is not known may itself be a stranger. */
static void drop_strangers(struct wait *wait)
{
    if (wait->holders.count == 0 || wait->holders.items->kind != HOLDER_THREAD)
        return;
    wait->holders.count = 1;
    wait->reach = REACH_JOB;
}

static void await_children(const struct noting *noting)
{
    struct wait *wait = noting->wait;
    bool is_plain = (wait->kind == WAIT_CHILD && wait->reach == REACH_HOLDERS) ||
                    (wait_has_outside_holder(wait) && !thread_is_helper(noting->thread));

    if (!is_plain && !snapshot_await_children(noting->snapshot, noting->process, wait) &&
        polls(noting))
        wait_widen(wait, REACH_OUTSIDE);
}

static void await_tasks(const struct noting *noting)
{
    if (thread_is_asleep(noting->thread) && !noting->thread->sample.in_filesystem &&
        noting->process->proxy_wait.kind != WAIT_NONE)
        replace(noting->wait, wait_copy(&noting->process->proxy_wait));
}

static void await_workers(const struct noting *noting)
{
    size_t count = noting->wait->holders.count;

    VEC_EACH (other, &noting->snapshot->processes) {
        if (other != noting->process && other->program == noting->process->program &&
            other->sample.live_tid)
            VEC_PUSH(&noting->wait->holders, (struct holder){ HOLDER_SHARER, .id = other->pid });
    }
    if (noting->wait->holders.count == count)
        wait_widen(noting->wait, REACH_OUTSIDE);
}

static void await_ranks(const struct noting *noting)
{
    int world_size = noting->process->world_size, ranks = 0;

    VEC_EACH (process, &noting->snapshot->processes)
        ranks += process->rank != NO_RANK && process->world_size == world_size;
    wait_add_holder(noting->wait, (struct holder){ .kind = HOLDER_ANYONE });
    if (world_size == 0 || ranks < world_size)
        wait_widen(noting->wait, REACH_OUTSIDE);
}

/* It is named for what the user's code called: "barrier", "backward". */
static void await_collective(const struct noting *noting)
{
    const struct stack *stack = noting->thread->stack;
    const struct frame *own = stack_find_own(stack, 0);
    struct wait *wait = noting->wait;
    const char *name = "a collective";

    for (const struct frame *frame = own ? stack->frames : NULL; frame != own; frame++) {
        const char *dot = frame->function ? strrchr(frame->function, '.') : NULL;
        const char *function = dot ? dot + 1 : frame->function;

        if (frame->kind == FRAME_MANAGED && function && !text_matches(function, DECORATORS))
            name = function;
    }
    alloc_replace(&wait->call, alloc_string(name));
    alloc_replace(&wait->object, NULL);
    wait->kind = WAIT_COLLECTIVE;
    wait->call_site = own ? hash_number(hash_string(HASH_START, own->file), own->line) : 0;

    /* Ranks that have yet to join may be in the job, or come from anywhere. */
    if (noting->note->opens == OPENS_OUTSIDE)
        wait_add_holder(wait, (struct holder){ .kind = HOLDER_ANYONE });
}

/* Whether it, or a process that it descends from, has crashed or is exiting. */
static bool is_past_its_work(const struct snapshot *snapshot, const struct process *process)
{
    for (size_t i = 0; process && i < snapshot->processes.count; i++) {
        VEC_EACH (thread, &process->threads) {
            if (thread->in_crash_handler)
                return true;
        }
        if (process->phase != PHASE_RUNNING)
            return true;
        process = snapshot_process(snapshot, process->ppid);
    }
    return false;
}

/*
 * An orphan holds nothing, unless by accident. With a handler of its own, pause() is a wait for
 * that signal.
 */
static void await_nothing(const struct noting *noting)
{
    const struct process *process = noting->process;

    if (!is_past_its_work(noting->snapshot, process) &&
        (process->is_awaited || snapshot_process(noting->snapshot, process->ppid)) &&
        !(noting->wait->kind == WAIT_SIGNAL && process_own_signals(process) & ~END_REQUESTS))
        noting->wait->deadline = DEADLINE_APPLICATION;
}

static void (*const awaiters[])(const struct noting *noting) = {
    [AWAITS_CHILDREN] = await_children, [AWAITS_TASKS] = await_tasks,
    [AWAITS_RANKS] = await_ranks,       [AWAITS_COLLECTIVE] = await_collective,
    [AWAITS_WORKERS] = await_workers,   [AWAITS_NOTHING] = await_nothing,
};

/* Where the call gives the deadline itself, `timeout` is only what was left when it was read. */
static void make_limit(struct process *process, struct wait *wait)
{
    if (wait->due_at)
        process->noted_limit_at = MIN(process->noted_limit_at ?: DURATION_MAX, wait->due_at);
    else if (wait->deadline == DEADLINE_APPLICATION)
        wait->limit = MIN(wait->limit ?: DURATION_MAX, wait->timeout ?: TIMEOUT_UNKNOWN);
    if (wait->deadline == DEADLINE_APPLICATION)
        wait->deadline = DEADLINE_NONE;
}

static void apply(const struct noting *noting)
{
    const struct note *note = noting->note;
    struct wait *wait = noting->wait;

    if (note->disregards & DISREGARD(CHORES)) {
        make_chores(noting);
        return;
    }

    /* Unless the rule says whom a thread that was caught running waits for, that is unknown. */
    if (polls(noting) &&
        (note->awaits || (wait->kind == WAIT_NONE && note->disregards & DISREGARD(HOLDERS))))
        make_loop(noting);
    if (wait->kind == WAIT_NONE)
        return;
    if (note->disregards & DISREGARD(LISTENER))
        drop_listener(noting);
    if (note->disregards & DISREGARD(STRANGERS))
        drop_strangers(wait);
    if (note->disregards & DISREGARD(HOLDERS))
        drop_ownership(noting);
    if (awaiters[note->awaits])
        awaiters[note->awaits](noting);
    if (note->disregards & DISREGARD(DEADLINE) &&
        (wait->deadline == DEADLINE_APPLICATION || polls(noting)))
        wait->deadline = DEADLINE_RETRY;

    /* At most likely: this rests on a rule, not on who owns a lock. */
    if (note->disregards & OF_A_WAIT || note->opens)
        wait_widen(wait, REACH_JOB);
    if (note->opens == OPENS_TIMEOUT)
        make_limit(noting->process, wait);
    else if (note->opens == OPENS_OTHER_NODES)
        wait_widen(wait, REACH_OTHER_NODES);
    else if (note->opens == OPENS_OUTSIDE)
        wait->reach = REACH_OUTSIDE;
}

/* A note is of the wait that was read, and not of the one that the thread has gone on to. */
static bool bears_on_wait(const struct thread *thread, const struct note *note)
{
    if (note->awaits == AWAITS_TASKS || note->disregards & (DISREGARD(CPU) | DISREGARD(CHORES)))
        return true;
    return thread->sample.detail > DETAIL_OUTLINE &&
           (note->disregards & OF_A_WAIT || awaiters[note->awaits] || note->opens);
}

void noted_wait_update(const struct snapshot *snapshot, struct process *process)
{
    process->noted_limit_at = 0;
    VEC_EACH (thread, &process->threads) {
        if (thread->noted_wait.kind != WAIT_NONE)
            wait_clear(&thread->noted_wait);
        VEC_EACH (note, &thread->notes) {
            if (!thread_is_live(thread) || !bears_on_wait(thread, note))
                continue;
            if (thread->noted_wait.kind == WAIT_NONE)
                replace(&thread->noted_wait, wait_copy(&thread->wait));
            apply(&(struct noting){ snapshot, process, thread, note, &thread->noted_wait });
        }
    }
}
