#include "judge/blame.h"

#include "base/alloc.h"
#include "judge/keepers.h"
#include "model/noted.h"
#include "model/own_code.h"

#define MAX_PLACES 16
#define MAX_AWAITS 64

static bool add_frame(struct finding *finding, const struct frame *frame, pid_t tid,
                      const char *task)
{
    if (!frame || finding->blame.count >= MAX_PLACES)
        return false;
    VEC_EACH (place, &finding->blame) {
        if (place_is_at(place, frame))
            return false;
    }
    VEC_PUSH(&finding->blame, place_of_frame(frame, tid, task));
    return true;
}

static void add_place(struct finding *finding, const struct stack *stack, pid_t tid,
                      const char *task)
{
    if (finding->blame.count < MAX_PLACES)
        add_frame(finding, stack_find_own(stack, 0), tid, task);
}

bool blame_add_place(struct finding *finding, const struct place *place)
{
    const struct frame frame = place_as_frame(place);

    return add_frame(finding, &frame, place->tid, place->task);
}

void blame_thread(struct finding *finding, const struct thread *thread)
{
    if (thread)
        add_place(finding, thread->stack, thread->tid, NULL);
}

static void blame_task(struct finding *finding, const struct process *process,
                       const struct task *task)
{
    add_place(finding, task->stack, task->thread ?: process->pid, task->name);
}

/* Of several, one that only sleeps, such as a heartbeat, says least. */
static const struct task *find_awaited(const struct process *process, const struct task *task)
{
    const struct task *found = NULL;

    VEC_EACH (holder, &task->wait.holders) {
        if (holder->kind == HOLDER_TASK && (!found || found->wait.kind == WAIT_SLEEP))
            found = process_task(process, holder->task);
    }
    return found;
}

/* Such a task is held up by another, which says more. */
static bool is_victim(const struct task *task)
{
    VEC_EACH (holder, &task->wait.holders) {
        if (holder->kind == HOLDER_TASK || holder->kind == HOLDER_THREAD)
            return true;
    }
    return wait_is_for_lock(&task->wait) || task->wait.kind == WAIT_JOIN ||
           task->wait.kind == WAIT_BARRIER;
}

/* First the task in which the main one's awaits end, and last those that wait for others. */
static void blame_tasks(struct finding *finding, const struct process *process)
{
    VEC_EACH (task, &process->tasks) {
        const struct task *end = task;

        for (int i = 0; task->is_main && i < MAX_AWAITS; i++)
            end = find_awaited(process, end) ?: end;
        if (task->is_main && !is_victim(end))
            blame_task(finding, process, end);
    }
    VEC_EACH (task, &process->tasks) {
        if (!is_victim(task) && !task_is_timed(process, task))
            blame_task(finding, process, task);
    }
    VEC_EACH (task, &process->tasks) {
        if (wait_is_for_lock(&task->wait))
            blame_task(finding, process, task);
    }
    VEC_EACH (task, &process->tasks)
        blame_task(finding, process, task);
}

/* An event loop waits for its process's tasks, so they come before its thread. */
static void blame_party(struct finding *finding, struct party party, const struct process **latest)
{
    bool is_loop = thread_wait(party.thread)->kind == WAIT_POLL;

    if (thread_is_helper(party.thread))
        return;
    if (!is_loop)
        blame_thread(finding, party.thread);
    if (is_loop || !wait_is_owned(party)) {
        if (party.process != *latest)
            blame_tasks(finding, party.process);
        *latest = party.process;
    }
    if (is_loop)
        blame_thread(finding, party.thread);
}

/* A timer is known by its callback. */
static void blame_keepers(struct finding *finding, const struct process *process)
{
    for (size_t i = 0; process && i < process->keepers.count; i++) {
        const struct frame callback = keepers_callback(&process->keepers.items[i]);

        if (callback.file && frame_is_own(&callback))
            add_frame(finding, &callback, process->pid, NULL);
    }
}

void blame_cause(struct finding *finding, const struct wait_graph *graph, const struct cause *cause)
{
    const struct process *latest = NULL;

    blame_keepers(finding, keepers_find(graph, cause));
    blame_thread(finding, party_at(graph, cause->straggler).thread);
    VEC_EACH (vertex, &cause->culprits) {
        if (cause->kind < FINDING_SHUTDOWN_HANG &&
            thread_wait(party_at(graph, *vertex).thread)->kind != WAIT_POLL)
            blame_thread(finding, party_at(graph, *vertex).thread);
        else
            blame_party(finding, party_at(graph, *vertex), &latest);
    }
    for (size_t i = cause->chain.count; i-- > 0;)
        blame_party(finding, party_at(graph, cause->chain.items[i]), &latest);
}

void blame_job(struct finding *finding, const struct snapshot *snapshot)
{
    VEC_EACH (tid, &finding->threads) {
        const struct thread *thread = snapshot_thread(snapshot, *tid, NULL);

        if (thread && thread->state == THREAD_ACTIVE)
            blame_thread(finding, thread);
    }
    for (size_t i = snapshot->processes.count; i-- > 0;) {
        const struct process *process = &snapshot->processes.items[i];

        blame_tasks(finding, process);
        VEC_EACH (thread, &process->threads) {
            if (!thread_is_helper(thread))
                blame_thread(finding, thread);
        }
    }
}

void blame_lead_summary(struct finding *finding)
{
    AUTO_FREE char *place = finding->blame.count ? place_describe(finding->blame.items) : NULL;

    if (place)
        alloc_replace(&finding->summary, alloc_format("%s: %s", place, finding->summary));
}
