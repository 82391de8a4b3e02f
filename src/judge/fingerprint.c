/*
 * Left out, because they vary between runs or nodes: ids and addresses; the order and number of
 * alike threads; the system's libraries; and all that comes from debug files.
 */
#include "judge/fingerprint.h"

#include <ctype.h>

#include "base/hash.h"
#include "judge/stuck.h"
#include "model/noted.h"

typedef VEC(uint64_t) hash_vec;

/* "pool-1-thread-7" and "pool-1-thread-12" are alike. */
static uint64_t hash_name(uint64_t hash, const char *name)
{
    for (; *name; name++) {
        if (!isdigit((unsigned char)*name))
            hash = hash_bytes(hash, name, 1);
    }
    return hash_number(hash, 0);
}

static uint64_t hash_stack(uint64_t hash, const struct stack *stack)
{
    bool under_managed = false;

    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];

        /* Guesses below a runtime's code pick up whatever its compiler left on the stack. */
        if (frame->inlined || frame_is_system(frame) || (frame->guessed && under_managed))
            continue;
        under_managed |= frame->kind == FRAME_MANAGED;
        if (frame->module)
            hash = hash_number(hash_string(hash, frame_module_name(frame)), frame->offset);
        else if (frame->file)
            hash = hash_number(hash_string(hash, frame->function), frame->line);
    }

    /* Compiled methods are only guessed, but without one all of a program's waits look alike. */
    const struct frame *own = stack_find_application(stack);
    return own ? hash_string(hash, own->function) : hash;
}

static uint64_t hash_thread(struct party party)
{
    const struct thread *thread = party.thread;
    uint64_t hash = hash_name(hash_name(HASH_START, party.process->name), thread->name);

    /* Where a stopped or spinning thread happens to be is chance. */
    if (thread->state == THREAD_STOPPED)
        return hash;
    if (thread->sample.spin_mark ||
        (thread_spins(thread) && wait_is_for_ranks(thread_wait(thread))))
        return hash_number(hash_string(hash, thread_wait(thread)->call),
                           thread_wait(thread)->call_site);
    return hash_stack(hash, thread->stack);
}

static uint64_t hash_script(struct party party)
{
    const struct frame *own = stack_find_application(party.thread->stack);
    uint64_t hash = hash_name(HASH_START, party.process->name);

    return own ? hash_number(hash_string(hash, own->function), own->line) : hash;
}

static bool is_at_rest(const struct process *process, const struct task *task)
{
    return task->is_main || (task->wait.kind != WAIT_NONE && !task_is_timed(process, task));
}

/* The threads that run tasks look the same whatever those wait for. */
static void hash_tasks(hash_vec *hashes, const struct process *process, bool only_at_rest)
{
    VEC_EACH (task, &process->tasks) {
        if (!only_at_rest || is_at_rest(process, task))
            VEC_PUSH(hashes, hash_stack(HASH_START, task->stack));
    }
}

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t fingerprint_cause(const struct wait_graph *graph, const struct cause *cause)
{
    uint64_t hash = hash_string(HASH_START, finding_kind_names.items[cause->kind]);
    hash_vec threads = { 0 };
    const struct process *latest = NULL;
    bool is_in_glue = false;

    VEC_EACH (vertex, &cause->culprits) {
        struct party party = party_at(graph, *vertex);

        /* Where the tasks that tick are, and the threads that run them, is chance. */
        bool ticks = graph->discounts_ticks && stuck_defers_to_tasks(party);

        VEC_PUSH(&threads,
                 hash_number(ticks ? 0 : hash_thread(party), party.process->program_mark));
        if (cause->kind == FINDING_ALL_BLOCKED && party.process != latest &&
            (ticks || !graph->discounts_ticks))
            hash_tasks(&threads, party.process, ticks);
        latest = party.process;
        is_in_glue |= party.thread->state == THREAD_STOPPED ||
                      thread_wait(party.thread)->kind == WAIT_FILE_LOCK;
    }

    /* A stopped shell or flock(1) is the same in every script. The programs around it are not. */
    for (size_t i = 0; is_in_glue && i < cause->chain.count; i++)
        VEC_PUSH(&threads, hash_script(party_at(graph, cause->chain.items[i])));
    VEC_SORT(&threads, compare_hashes);
    VEC_EACH (thread, &threads) {
        if (thread == threads.items || thread[-1] != *thread)
            hash = hash_number(hash, *thread);
    }
    VEC_FREE(&threads);
    return hash;
}

/* Where in a recursion the stack runs out is chance, so one frame of the cycle stands for all. */
static uint64_t hash_recursion(uint64_t hash, const struct stack *stack)
{
    uint64_t least = UINT64_MAX;

    for (size_t i = stack->count / 2; i < stack->count; i++) {
        uint64_t one = hash_stack(hash, &(struct stack){ .frames = &stack->frames[i], .count = 1 });

        if (one != hash && one < least)
            least = one;
    }
    return hash_number(hash, least);
}

uint64_t fingerprint_crash(struct party culprit, int signal)
{
    const struct stack *stack = culprit.thread->stack;
    uint64_t hash = hash_string(HASH_START, finding_kind_names.items[FINDING_CRASH]);

    hash = hash_number(hash_name(hash, culprit.process->name), (uint64_t)signal);
    return stack && stack->truncated ? hash_recursion(hash, stack) : hash_stack(hash, stack);
}
