#include "judge/subject.h"

#include <string.h>

#include "base/alloc.h"
#include "model/call.h"
#include "model/noted.h"
#include "model/own_code.h"

static struct subject make(const struct wait_graph *graph, size_t vertex, const struct task *task)
{
    struct party party = party_at(graph, vertex);
    struct subject subject = {
        .vertex = vertex,
        .party = party,
        .task = task,
        .wait = task ? &task->wait : thread_wait(party.thread),
        .stack = task ? task->stack : party.thread->stack,
    };

    subject.own = stack_find_own(subject.stack, 0);
    subject.call = call_name(subject.stack, subject.own, task ? NULL : subject.wait);
    if (!subject.call && task)
        subject.call = alloc_string_or_null(task->wait.call);
    return subject;
}

struct subject subject_at(const struct wait_graph *graph, size_t vertex)
{
    return make(graph, vertex, NULL);
}

/* As a server that multiprocessing forks to keep a queue: its client's call says more. */
static bool only_serves(struct party party, struct party client)
{
    return !stack_find_own(party.thread->stack, 0) && party.process != client.process &&
           party.thread->tid != party.process->pid &&
           strcmp(party.process->name, client.process->name) == 0;
}

struct subject subject_of(const struct wait_graph *graph, const struct cause *cause,
                          const struct place *first)
{
    size_t culprit = cause->straggler != NO_VERTEX ? cause->straggler : *cause->culprits.items;
    size_t blamed = first ? vertex_of_thread(graph, first->tid) : NO_VERTEX;

    if (cause->kind < FINDING_SHUTDOWN_HANG || blamed == NO_VERTEX)
        return subject_at(graph, culprit);

    const struct task *task = snapshot_task_at(graph->snapshot, first);
    if (task && task->wait.kind != WAIT_NONE && !task->thread && cause->kind == FINDING_ALL_BLOCKED)
        return make(graph, blamed, task);
    if (vertex_vec_has(&cause->culprits, blamed))
        return subject_at(graph, blamed);
    if (!only_serves(party_at(graph, culprit), party_at(graph, blamed)))
        return subject_at(graph, culprit);

    struct subject client = subject_at(graph, blamed);
    client.is_client = true;
    return client;
}

bool subject_awaits_wakening(const struct subject *subject)
{
    enum wait_kind kind = subject->wait->kind;

    return kind == WAIT_COND || kind == WAIT_SEMAPHORE || kind == WAIT_FUTEX ||
           kind == WAIT_BARRIER;
}

void subject_clear(struct subject *subject)
{
    alloc_replace(&subject->call, NULL);
}
