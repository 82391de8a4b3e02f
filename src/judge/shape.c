#include "judge/shape.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "judge/ranks.h"
#include "model/noted.h"
#include "model/own_code.h"

#define LOCK_CALLS "*[Ll]ock|*lock_|*[Ll]ock[.:]*|*[Mm]utex*|*.acquire|*.synchronize"
#define SHARED_LOCK_CALLS "*.RLock|*Semaphore*"
#define LISTENERS "*TCP listener*"
#define JOINING_CALLS "*[Ii]nit*|*new_group"

/* How many of the culprits wait in each way. */
struct tally {
    size_t all, of[WAIT_OTHER + 1];
    size_t locks, strays, sends, receives;
    bool has_gil, has_finalizing;
};

static struct tally count_waits(const struct wait_graph *graph, const struct cause *cause)
{
    struct tally tally = { .all = cause->culprits.count };

    VEC_EACH (vertex, &cause->culprits) {
        const struct wait *wait = thread_wait(party_at(graph, *vertex).thread);

        tally.of[wait->kind]++;
        tally.locks += wait_is_for_lock(wait);
        tally.strays += !cause_holder_in_cycle(graph, *vertex);
        tally.sends += text_matches(wait->call, "*[Ss]end");
        tally.receives += text_matches(wait->call, "*[Rr]ecv|*Probe");
        tally.has_gil |= text_matches(wait->object, "GIL*");
        tally.has_finalizing |= text_matches(wait->call, "MPI_Finalize");
    }
    return tally;
}

static enum shape shape_of_locks(const struct tally *tally)
{
    if (tally->has_gil)
        return SHAPE_INTERPRETER_LOCK;
    if (tally->locks == 0)
        return SHAPE_JOIN_CYCLE;
    if (tally->locks < tally->all)
        return tally->of[WAIT_FILE_LOCK] ? SHAPE_FILE_LOCKED_TWICE : SHAPE_WAITS_HOLDING_LOCK;
    return tally->all == 1 ? SHAPE_LOCK_TAKEN_TWICE : SHAPE_OTHER;
}

static enum shape shape_of_pipes(const struct tally *tally)
{
    size_t writers = tally->of[WAIT_PIPE_WRITE] + tally->sends;

    if (tally->strays == tally->all)
        return SHAPE_STRAY_WRITER;
    if (tally->of[WAIT_FILE_LOCK])
        return SHAPE_IDLE_LOCK_HOLDER;
    if (writers > 1)
        return SHAPE_BOTH_WRITE;
    if (writers == 1 && tally->all == 1)
        return SHAPE_WRITES_TO_ITSELF;
    if (writers == 1)
        return SHAPE_OUTPUT_UNREAD;
    if (tally->of[WAIT_CHILD] || tally->of[WAIT_POLL])
        return SHAPE_INPUT_NOT_CLOSED;
    return tally->all > 1 ? SHAPE_BOTH_READ : SHAPE_READS_FROM_ITSELF;
}

static enum shape shape_of_ranks(const struct wait_graph *graph, const struct cause *cause,
                                 const struct tally *tally, const struct subject *subject)
{
    if (ranks_find_lost(graph, cause) != NO_RANK)
        return SHAPE_RANK_GONE;
    if (tally->has_finalizing)
        return SHAPE_RANK_FINISHED;
    if (text_matches(subject->wait->call, JOINING_CALLS))
        return SHAPE_RANKS_NOT_JOINED;
    if (subject->wait->kind == WAIT_DEVICE)
        return SHAPE_RANKS_BEHIND_GPU;
    if (tally->sends + tally->receives < tally->all)
        return SHAPE_OTHER;
    return !tally->sends      ? SHAPE_RANKS_RECEIVE
           : !tally->receives ? SHAPE_RANKS_SEND
                              : SHAPE_RANKS_MISMATCH;
}

/* An interpreter's own locks have no frame, and so no call. */
static bool is_for_ownerless_lock(const struct subject *subject)
{
    if (subject->call)
        return text_matches(subject->call, LOCK_CALLS) &&
               !text_matches(subject->call, SHARED_LOCK_CALLS);
    if (subject->task && subject->own && text_matches(subject->own->source, "async with *"))
        return true;
    return wait_is_for_lock(subject->wait) || (subject->wait->kind == WAIT_SEMAPHORE &&
                                               subject->own && subject->own->kind == FRAME_MANAGED);
}

/* Threads that queue for one lock are behind its holder, not crossed with each other. */
static bool has_other_lock_waiter(const struct wait_graph *graph, const struct cause *cause,
                                  const struct subject *subject)
{
    const struct process *process = subject->party.process;
    size_t tasks = 0;

    VEC_EACH (task, &process->tasks)
        tasks += subject->task && task->wait.kind == subject->wait->kind;
    VEC_EACH (vertex, &cause->culprits) {
        struct party party = party_at(graph, *vertex);
        const struct wait *wait = thread_wait(party.thread);

        if (subject->task || party.process != process || wait->kind != subject->wait->kind ||
            !wait->object || strcmp(wait->object, subject->wait->object ?: wait->object) == 0)
            continue;

        AUTO(subject_clear) struct subject other = subject_at(graph, *vertex);
        if (is_for_ownerless_lock(&other))
            return true;
    }
    return tasks > 1;
}

static enum shape shape_of_dead_end(const struct wait_graph *graph, const struct cause *cause,
                                    const struct subject *subject)
{
    if (wait_opens_fifo(subject->wait))
        return SHAPE_FIFO_UNOPENED;
    if (subject->wait->kind == WAIT_FILE_LOCK)
        return wait_leads_outside(subject->wait) ? SHAPE_OUTSIDE_LOCK_HOLDER
                                                 : SHAPE_IDLE_LOCK_HOLDER;
    if (text_matches(subject->wait->object, LISTENERS) ||
        text_matches(subject->party.thread->errand, LISTENERS))
        return SHAPE_NO_CLIENT;
    if (subject->wait->kind == WAIT_PIPE_READ && wait_leads_outside(subject->wait))
        return SHAPE_NO_INPUT;
    if (!is_for_ownerless_lock(subject))
        return subject->task && !subject->call ? SHAPE_AWAITS_FUTURE : SHAPE_OTHER;
    return has_other_lock_waiter(graph, cause, subject) ? SHAPE_LOCKS_CROSSED
                                                        : SHAPE_LOCK_NOT_RELEASED;
}

static enum shape shape_of_abandonment(const struct wait_graph *graph,
                                       const struct subject *subject)
{
    if (vertex_of_thread(graph, subject->wait->vanished_owner) != NO_VERTEX)
        return SHAPE_FORKED_LOCK;
    return subject->party.process->is_forked ? SHAPE_OTHER : SHAPE_OWNER_EXITED;
}

static bool feeds_full_queue(const struct thread *thread)
{
    return thread_wait(thread)->kind == WAIT_PIPE_WRITE &&
           stack_find_method(thread->stack, "*_feed");
}

static bool reads_empty_queue(const struct thread *thread)
{
    const struct frame *get = stack_find_method(thread->stack, "get|*Queue.get");

    return thread_wait(thread)->kind == WAIT_PIPE_READ && get &&
           text_matches(get->file, "*/queues.py") && stack_find_own(thread->stack, 0);
}

static bool awaits_initialiser(const struct thread *thread)
{
    return thread_wait(thread)->kind == WAIT_ONCE ||
           text_matches(thread_wait(thread)->object, "initialisation of *|static constructor of *");
}

static bool sleeps_without_end(const struct thread *thread)
{
    return wait_is_endless_sleep(&thread->wait) && stack_find_own(thread->stack, 0);
}

static bool is_on_chain(const struct wait_graph *graph, const struct cause *cause,
                        bool (*test)(const struct thread *))
{
    VEC_EACH (vertex, &cause->chain) {
        if (test(party_at(graph, *vertex).thread))
            return true;
    }
    return false;
}

enum shape shape_of(const struct wait_graph *graph, const struct cause *cause,
                    const struct subject *subject)
{
    const struct tally tally = count_waits(graph, cause);

    if (cause->kind >= FINDING_LOCK_CYCLE && is_on_chain(graph, cause, awaits_initialiser))
        return SHAPE_INITIALISERS;
    if (cause->kind == FINDING_SHUTDOWN_HANG && subject->own &&
        subject->party.thread->tid == subject->party.process->exiting_thread)
        return SHAPE_EXIT_HANDLER;
    if (cause->kind == FINDING_ALL_BLOCKED && is_on_chain(graph, cause, sleeps_without_end))
        return SHAPE_ENDLESS_SLEEP;
    if (cause->kind == FINDING_ALL_BLOCKED || cause->straggler != NO_VERTEX)
        return shape_of_dead_end(graph, cause, subject);
    if (cause_is_of_ranks(cause))
        return shape_of_ranks(graph, cause, &tally, subject);
    if (cause->kind == FINDING_LOCK_CYCLE)
        return shape_of_locks(&tally);
    if (cause->kind == FINDING_PIPE_DEADLOCK)
        return is_on_chain(graph, cause, feeds_full_queue)    ? SHAPE_QUEUE_UNDRAINED
               : is_on_chain(graph, cause, reads_empty_queue) ? SHAPE_QUEUE_UNENDED
                                                              : shape_of_pipes(&tally);
    return cause->kind == FINDING_ABANDONED_LOCK ? shape_of_abandonment(graph, subject)
                                                 : SHAPE_OTHER;
}
