/*
 * Left out, because they vary between runs, inputs or nodes: ids and addresses; the order and
 * number of alike threads; the depth of a recursion; the system's libraries and the interpreter;
 * and, for compiled code, all that comes from debug files.
 */
#include "judge/fingerprint.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "judge/keepers.h"
#include "judge/stuck.h"
#include "model/noted.h"
#include "model/own_code.h"

typedef VEC(uint64_t) hash_vec;

/* A workflow writes its steps' scripts under a new name at each run. */
#define PASSING_FILES "tmp*|snakejob*"

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* It frees them. */
static uint64_t hash_set(uint64_t hash, hash_vec *members)
{
    VEC_SORT(members, compare_hashes);
    VEC_EACH (member, members) {
        if (member == members->items || member[-1] != *member)
            hash = hash_number(hash, *member);
    }
    VEC_FREE(members);
    return hash;
}

/* "pool-1-thread-7" and "pool-1-thread-12" are alike, as are "python" and "python3.12". */
static uint64_t hash_name(uint64_t hash, const char *name)
{
    for (; *name; name++) {
        if (isalpha((unsigned char)*name))
            hash = hash_bytes(hash, name, 1);
    }
    return hash_number(hash, 0);
}

static uint64_t hash_function(const struct frame *frame)
{
    const char *file = text_basename(frame->file ?: "");

    return hash_name(hash_string(HASH_START, frame->function),
                     text_matches(file, PASSING_FILES) ? "" : file);
}

static uint64_t hash_frame(const struct frame *frame)
{
    if (frame->module && frame->kind != FRAME_MANAGED)
        return hash_number(hash_string(HASH_START, frame_module_name(frame)), frame->offset);
    return hash_number(hash_function(frame), frame->line);
}

/* Only its file and last word: "get" is "Queue.get" from Python 3.11 on, and lines move. */
static uint64_t hash_library_frame(const struct frame *frame)
{
    const char *dot = strrchr(frame->function, '.');

    return hash_string(hash_string(HASH_START, dot ? dot + 1 : frame->function),
                       text_basename(frame->file ?: ""));
}

/* Where a runtime runs the user's code, only that counts: the rest differs between its builds. */
static bool add_own_frames(hash_vec *frames, const struct stack *stack)
{
    const struct frame *first =
        stack && stack_find_kind(stack, FRAME_MANAGED) ? stack_find_own(stack, 0) : NULL;

    if (!first)
        return false;
    VEC_PUSH(frames, hash_number(hash_frame(first), 1));
    for (const struct frame *frame = first + 1; frame < stack->frames + stack->count; frame++) {
        if (frame->kind == FRAME_MANAGED && frame_is_own(frame))
            VEC_PUSH(frames, hash_frame(frame));
    }
    for (const struct frame *callee = first; callee-- > stack->frames;) {
        if (callee->kind == FRAME_MANAGED && callee->function) {
            VEC_PUSH(frames, hash_library_frame(callee));
            break;
        }
    }
    return true;
}

static uint64_t hash_stack(uint64_t hash, const struct stack *stack)
{
    bool is_managed = stack_find_kind(stack, FRAME_MANAGED);
    hash_vec frames = { 0 };

    if (add_own_frames(&frames, stack))
        return hash_set(hash, &frames);
    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];

        if (frame->kind == FRAME_MANAGED && frame->function && !frame->guessed)
            VEC_PUSH(&frames, hash_library_frame(frame));
        else if (!is_managed && frame->module && !frame->inlined && !frame_is_system(frame))
            VEC_PUSH(&frames, hash_frame(frame));
    }
    return hash_set(hash, &frames);
}

static uint64_t hash_thread(struct party party)
{
    const struct thread *thread = party.thread;
    const struct stack *stack = thread->stack;
    bool is_interpreted = stack_find_kind(stack, FRAME_MANAGED) && stack_find_own(stack, 0);

    /* A script's process and threads may be named for its interpreter, or for its input. */
    uint64_t hash = is_interpreted
                        ? HASH_START
                        : hash_name(hash_name(HASH_START, party.process->name), thread->name);

    /* A stopped or spinning thread's place is chance. An idle event loop goes by its keepers. */
    if (thread->state == THREAD_STOPPED || party.process->keepers.count > 0)
        return hash;
    if (thread->sample.spin_mark ||
        (thread_spins(thread) && wait_is_for_ranks(thread_wait(thread)))) {
        hash = hash_string(hash, thread_wait(thread)->call);
        if (!is_interpreted)
            return hash_number(hash, thread_wait(thread)->call_site);
    }
    return hash_stack(hash, stack);
}

/* An event loop looks the same whatever keeps it turning. */
static void hash_keepers(hash_vec *hashes, const struct process *process)
{
    VEC_EACH (keeper, &process->keepers) {
        const struct frame callback = keepers_callback(keeper);

        VEC_PUSH(hashes, hash_number(hash_frame(&callback), keeper->kind));
    }
}

static uint64_t hash_script(struct party party)
{
    const struct frame *own = stack_find_own(party.thread->stack, 0);

    if (own && own->kind == FRAME_MANAGED)
        return hash_frame(own);
    return hash_name(HASH_START, party.process->name);
}

/* A program's frames count with or without the names that debug files would give them. */
static bool runs_own_code(struct party party)
{
    const struct stack *stack = party.thread->stack;

    if (party.process->history.has_own_tasks || stack_find_own(stack, 0))
        return true;
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (stack->frames[i].module && frame_may_be_own(&stack->frames[i]))
            return !stack_find_kind(stack, FRAME_MANAGED);
    }
    return false;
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

uint64_t fingerprint_cause(const struct wait_graph *graph, const struct cause *cause)
{
    uint64_t hash = hash_string(HASH_START, finding_kind_names.items[cause->kind]);
    hash_vec threads = { 0 };
    const struct process *latest = NULL;
    bool is_in_glue = true;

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
        is_in_glue &= party.thread->state == THREAD_STOPPED || !runs_own_code(party);
    }

    /* flock(1), a stopped shell or an event loop is the same in any job. What awaits it is not. */
    for (size_t i = 0; is_in_glue && i < cause->chain.count; i++) {
        struct party party = party_at(graph, cause->chain.items[i]);

        if (party.thread->tid != party.process->pid && !stack_find_own(party.thread->stack, 0))
            continue;
        VEC_PUSH(&threads, hash_script(party));
        hash_keepers(&threads, party.process);
    }
    return hash_set(hash, &threads);
}

uint64_t fingerprint_event(const struct finding *finding, const struct snapshot *snapshot)
{
    const struct process *process = snapshot_process(snapshot, snapshot->event.pid);
    const struct place *place = finding->blame.count > 0 ? finding->blame.items : NULL;
    const struct stack *stack = place ? snapshot_stack_at(snapshot, place) : NULL;
    const struct frame *outermost = stack_find_own(stack, 0);
    uint64_t hash = hash_string(HASH_START, finding_kind_names.items[finding->kind]);

    if (!stack || !outermost)
        return hash_name(hash, process ? process->name : "");

    const struct thread *thread = snapshot_thread(snapshot, place->tid, NULL);
    if (thread && thread->state != THREAD_ACTIVE)
        return hash_stack(hash, stack);

    /* Where a running thread happens to be is chance, but not which program it runs. */
    for (const struct frame *own = outermost; own;
         own = stack_find_own(stack, (size_t)(own - stack->frames) + 1))
        outermost = own;
    return hash_number(hash, outermost->kind == FRAME_MANAGED
                                 ? hash_function(outermost)
                                 : hash_name(HASH_START, frame_module_name(outermost) ?: ""));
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
