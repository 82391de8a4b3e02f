/*
 * torch.distributed on gloo. The caller of a collective sleeps while one of a pool of threads runs
 * it. That one sleeps too, until its timeout, while a third moves the data over TCP to every peer.
 */
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/own_code.h"
#include "runtime/rank.h"

#define TRANSFERS "gloo::transport::tcp::*Buffer::wait*"
#define SOCKET_LOOP "gloo::transport::tcp::Loop::run*"
#define POOL_LOOP "c10d::ProcessGroupGloo::runLoop*"
#define RESULTS "c10d::Work::wait*|c10d::Reducer::*|c10::ivalue::Future::wait*"
#define STORE_CALLS "c10d::TCPStore::*|c10d::detail::TCPClient::*"
#define ROLL_CALL "c10d::TCPStore::waitForWorkers*"
#define JOINING "c10d::ProcessGroupGloo::ProcessGroupGloo*|c10d::TCPStore::TCPStore*"
#define STORE_THREADS "pt_tcpstore*"
#define CORE_LIBRARY "libtorch_cpu.so*"
#define DECORATORS "_*|wrapper|wrapped|inner|decorate_*"

static const struct rank_variables torchrun_variables = { "RANK=", "WORLD_SIZE=" };

static bool is_transferring(const struct thread *thread)
{
    return thread_is_asleep(thread) && runtime_is_called_from(thread->stack, TRANSFERS);
}

static bool is_in_pool(const struct thread *thread)
{
    return stack_find_function(thread->stack, POOL_LOOP);
}

/* Debian's build is stripped, and before 2.4 these have no names. Only they call poll there. */
static bool serves_store(const struct process *process, const struct thread *thread)
{
    return thread->tid != process->pid && (text_matches(thread->name, STORE_THREADS) ||
                                           (text_matches(thread->wait.call, "poll|ppoll") &&
                                            runtime_stays_within(thread->stack, CORE_LIBRARY)));
}

static bool is_joining(const struct thread *thread)
{
    return thread->wait.kind != WAIT_NONE && stack_find_function(thread->stack, JOINING);
}

/* The store's host asks it every 10 ms how many ranks have come. */
static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    const struct frame *loop = stack_find_function(thread->stack, ROLL_CALL);
    size_t caller = loop ? (size_t)(loop - thread->stack->frames) + 1 : trace->count;

    if (caller < trace->count)
        runtime_declare_spin(
            inspection, thread,
            (struct spin){ WAIT_COLLECTIVE, .mark = runtime_mark_step(0, &trace->steps[caller]) });
}

/* What the user's code called: "barrier", "backward". A method of the C++ classes has no frame. */
static void name_call(struct thread *thread)
{
    const struct frame *own = stack_find_own(thread->stack, 0);
    const char *name = "a collective";

    for (const struct frame *frame = thread->stack->frames; own && frame < own; frame++) {
        const char *dot = frame->function ? strrchr(frame->function, '.') : NULL;
        const char *function = dot ? dot + 1 : frame->function;

        if (frame->kind == FRAME_MANAGED && function && !text_matches(function, DECORATORS))
            name = function;
    }
    alloc_replace(&thread->wait.call, alloc_string(name));
    free(TAKE(thread->wait.object));
    thread->wait.kind = WAIT_COLLECTIVE;
    thread->wait.call_site = own ? hash_number(hash_string(HASH_START, own->file), own->line) : 0;
}

/*
 * It wakes every 10 ms, which can cost as much as work, so only the bytes that it moves count.
 * Every peer has connected before any transfer begins.
 */
static void classify_socket_loop(struct process *process, struct thread *thread)
{
    thread->role = ROLE_DELEGATE;
    thread->sample.spin_mark = 1;
    if (thread->wait.kind != WAIT_POLL)
        return;
    thread->wait.deadline = DEADLINE_RETRY;
    wait_ignore_listeners(&thread->wait);

    /* Ranks that were given their numbers by the program itself are still ranks. */
    if (process->rank == NO_RANK)
        process->world_size = (int)thread->wait.holders.count + 1;
}

/* They may be in the job, or come from anywhere. */
static void await_absent_ranks(struct thread *thread)
{
    name_call(thread);
    thread->wait.deadline = DEADLINE_RETRY;
    wait_widen(&thread->wait, REACH_OUTSIDE);
    wait_add_holder(&thread->wait, (struct holder){ .kind = HOLDER_ANYONE });
}

static void classify_rank(const struct inspection *inspection, struct thread *thread,
                          bool has_transfer)
{
    struct process *process = inspection->process;

    /* At its timeout the collective raises an exception. */
    if (is_transferring(thread) && thread->wait.due_at)
        runtime_make_limit(process, &thread->wait);
    if (stack_find_function(thread->stack, SOCKET_LOOP)) {
        rank_read(inspection, &torchrun_variables);
        classify_socket_loop(process, thread);
    } else if (is_in_pool(thread)) {
        thread->role = ROLE_DELEGATE;
    } else if (is_transferring(thread) || (has_transfer && thread_is_asleep(thread) &&
                                           runtime_is_called_from(thread->stack, RESULTS))) {
        name_call(thread);
    } else if (is_joining(thread)) {
        await_absent_ranks(thread);
    }
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    bool has_transfer = false, is_member = false;

    VEC_EACH (thread, &process->threads) {
        has_transfer |= is_transferring(thread);
        is_member |= thread->duty == DUTY_LAUNCHER || is_in_pool(thread) || is_joining(thread);
    }
    VEC_EACH (thread, &process->threads) {
        classify_rank(inspection, thread, has_transfer);

        /* A process that does nothing but keep a store serves others, who may be anywhere. */
        if (is_member && serves_store(process, thread))
            thread->role = ROLE_SERVICE;
        if (stack_find_function(thread->stack, STORE_CALLS))
            wait_widen(&thread->wait, REACH_OUTSIDE);
    }
}

const struct runtime gloo_runtime = {
    .libraries = CORE_LIBRARY,
    .wait = read_wait,
    .classify = classify,
};
