#include "judge/party.h"

#include "base/text.h"
#include "judge/device.h"
#include "model/noted.h"
#include "model/signals.h"

int compare_vertex_ids(const void *a, const void *b)
{
    const struct vertex_id *one = a, *other = b;

    return COMPARE(one->id, other->id) ?: COMPARE(one->task, other->task);
}

struct party party_at(const struct wait_graph *graph, size_t vertex)
{
    return vertex < graph->parties.count ? graph->parties.items[vertex] : (struct party){ 0 };
}

size_t vertex_of_process(const struct wait_graph *graph, pid_t pid)
{
    const struct vertex_id *entry =
        VEC_FIND(&graph->processes, &(struct vertex_id){ .id = pid }, compare_vertex_ids);
    return entry ? entry->vertex : NO_VERTEX;
}

size_t vertex_of_thread(const struct wait_graph *graph, pid_t tid)
{
    const struct vertex_id *entry =
        VEC_FIND(&graph->threads, &(struct vertex_id){ .id = tid }, compare_vertex_ids);
    return entry ? entry->vertex : NO_VERTEX;
}

size_t vertex_of_task(const struct wait_graph *graph, pid_t pid, uint64_t task)
{
    const struct vertex_id key = { .id = pid, .task = task };
    const struct vertex_id *entry = VEC_FIND(&graph->tasks, &key, compare_vertex_ids);

    return entry ? entry->vertex : NO_VERTEX;
}

static size_t vertex_of_set(const struct wait_graph *graph, const struct holder_set *set)
{
    const struct vertex_id key = { .task = (uintptr_t)set };
    const struct vertex_id *entry = VEC_FIND(&graph->sets, &key, compare_vertex_ids);

    return entry ? entry->vertex : NO_VERTEX;
}

size_t vertex_of_holder(const struct wait_graph *graph, const struct holder *holder)
{
    if (holder->kind == HOLDER_SET)
        return vertex_of_set(graph, holder->set);
    if (holder->kind == HOLDER_THREAD)
        return vertex_of_thread(graph, holder->id);
    if (holder->kind == HOLDER_PROCESS || holder->kind == HOLDER_SHARER)
        return vertex_of_process(graph, holder->id);
    return holder->kind == HOLDER_TASK ? vertex_of_task(graph, holder->id, holder->task)
                                       : NO_VERTEX;
}

bool thread_counts(const struct thread *thread)
{
    if (thread_role(thread) == ROLE_BYSTANDER)
        return thread->history.period == 0 || thread->errand;
    return thread_role(thread) != ROLE_SERVICE;
}

bool wait_is_event_loop(const struct wait *wait)
{
    return wait->kind == WAIT_POLL && text_matches(wait->call, "epoll*");
}

bool wait_is_interruptible(const struct wait *wait)
{
    return wait->kind != WAIT_JOIN && wait->kind != WAIT_DEVICE && !wait_is_for_ranks(wait) &&
           (wait->kind == WAIT_FILE_LOCK || !wait_is_for_lock(wait));
}

bool may_await_signal(struct party party)
{
    return (process_caught_signals(party.process) & ~KEYBOARD_SIGNALS) &&
           wait_is_interruptible(thread_wait(party.thread));
}

bool wait_is_owned(struct party party)
{
    return thread_wait(party.thread)->reach == REACH_HOLDERS && !may_await_signal(party);
}

bool waits_for_other_process(struct party party)
{
    HOLDER_EACH (holder, &thread_wait(party.thread)->holders) {
        bool is_own = holder->kind == HOLDER_THREAD
                          ? process_thread(party.process, holder->id) != NULL
                          : holder->id == party.process->pid;

        if (!is_own && (holder->kind == HOLDER_THREAD || holder->kind == HOLDER_PROCESS))
            return true;
    }
    return holders_are_partial(&thread_wait(party.thread)->holders);
}

/* A parent often keeps the writing end of the pipe on which it awaits its children. */
static bool awaits_message(struct party party)
{
    const struct wait *wait = thread_wait(party.thread);

    HOLDER_EACH (holder, &wait->holders) {
        if (holder->by_channel && holder->id == party.process->pid)
            return wait->kind != WAIT_PIPE_WRITE;
    }
    return false;
}

bool waits_for_lost_child(struct party party)
{
    return party.process->lost_child.exists &&
           (thread_awaits_result(party.thread) || awaits_message(party));
}

struct standing standing_of(const struct wait_graph *graph, const struct process *process)
{
    return graph->standings ? graph->standings[process - graph->snapshot->processes.items]
                            : (struct standing){ .lost_peer = NO_RANK };
}

/* NCCL's proxy spins just while a transfer over sockets or a network is pending. */
static bool has_pending_transfer(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread_disregards(thread, DISREGARD(CPU)) &&
            (thread->sample.ran || thread->sample.state == 'R'))
            return true;
    }
    return false;
}

/* With equal counts, or none, the device must tell; but a narrow kernel may also be the user's. */
bool is_held_by_peers(const struct wait_graph *graph, const struct process *process)
{
    return standing_of(graph, process).number ||
           (standing_has_peers(process) && device_state(process) == DEVICE_WAITING &&
            has_pending_transfer(process));
}

bool waits_for_ranks(const struct wait_graph *graph, struct party party)
{
    const struct wait *wait = thread_wait(party.thread);

    return wait_is_for_ranks(wait) ||
           (wait->kind == WAIT_DEVICE && !party.thread->sample.in_filesystem &&
            standing_has_peers(party.process) &&
            (is_held_by_peers(graph, party.process) || device_state(party.process) != DEVICE_IDLE));
}
