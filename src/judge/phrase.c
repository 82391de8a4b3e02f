#include "judge/phrase.h"

#include <string.h>

#include "base/text.h"
#include "model/noted.h"
#include "model/own_code.h"

#define MAX_LINKS 4
#define MAX_NAMED_HOLDERS 3

static void phrase_process(FILE *out, const struct process *process)
{
    if (process->rank != NO_RANK)
        fprintf(out, "rank %d", process->rank);
    else
        fputs(process->name, out);
    fprintf(out, " (%d)", process->local_pid ?: process->pid);
    if (process->host)
        fprintf(out, " on %s", process->host);
}

/* Between processes, a main thread goes by its process's name. */
static bool names_threads(const struct wait_graph *graph, const struct process *process)
{
    return graph->snapshot->processes.count == 1 && process->threads.count > 1;
}

static void phrase_thread(FILE *out, struct party party)
{
    const struct thread *thread = party.thread;

    if (thread->tid == party.process->pid)
        fprintf(out, "the main thread (%d)", thread->tid);
    else if (strcmp(thread_name(thread), party.process->name) == 0)
        fprintf(out, "thread %d", thread->tid);
    else
        fprintf(out, "thread \"%s\" (%d)", thread_name(thread), thread->tid);
}

void phrase_thread_of(FILE *out, struct party party)
{
    if (party.thread->tid != party.process->pid) {
        phrase_thread(out, party);
        fputs(" of ", out);
    }
    phrase_process(out, party.process);
}

void phrase_party(FILE *out, const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    if (!thread || (thread->tid == party.process->pid && !names_threads(graph, party.process))) {
        phrase_process(out, party.process);
        return;
    }
    phrase_thread(out, party);
    if (graph->snapshot->processes.count > 1) {
        fputs(" of ", out);
        phrase_process(out, party.process);
    }
}

static const struct frame *find_native_place(const struct thread *thread)
{
    bool below_spin = !thread_wait(thread)->call_site;

    for (size_t i = 0; thread->stack && i < thread->stack->count; i++) {
        const struct frame *frame = &thread->stack->frames[i];

        below_spin |= frame->offset == thread_wait(thread)->call_site;
        if (!below_spin)
            continue;
        if (frame->guessed && stack_find_kind(thread->stack, FRAME_MANAGED))
            break;
        if (frame->function && !frame_is_system(frame) && !frame->in_runtime)
            return frame;
    }
    return NULL;
}

void phrase_place(FILE *out, const struct thread *thread)
{
    const struct frame *frame = stack_find_place(thread->stack) ?: find_native_place(thread);

    if (frame && frame->function)
        fprintf(out, " in %s", frame->function);
    if (frame && frame->file && frame->line)
        fprintf(out, " (%s:%u)", text_basename(frame->file), frame->line);
}

/* A process that merely shares the open file with the real holder would only confuse. */
static bool is_nameable(const struct wait_graph *graph, const struct thread *thread,
                        const struct holder *holder)
{
    if (holder->kind == HOLDER_PROCESS && holder->id == thread->tid &&
        (thread_wait(thread)->holders.count > 1 || thread_wait(thread)->holders.items->set) &&
        thread_wait(thread)->kind == WAIT_FILE_LOCK)
        return false;
    return holder->kind == HOLDER_OUTSIDE ||
           (holder->kind != HOLDER_SHARER && vertex_of_holder(graph, holder) != NO_VERTEX);
}

static size_t count_holders(const struct wait_graph *graph, const struct thread *thread)
{
    size_t count = 0;

    HOLDER_EACH (holder, &thread_wait(thread)->holders)
        count += is_nameable(graph, thread, holder);
    return count;
}

static void phrase_holder(FILE *out, const struct wait_graph *graph, const struct holder *holder,
                          const struct thread *waiter)
{
    if (holder->kind == HOLDER_OUTSIDE && holder->id)
        fprintf(out, "process %d outside the job", holder->id);
    else if (holder->kind == HOLDER_OUTSIDE)
        fputs("a process outside the job", out);
    else if (holder->kind == HOLDER_TASK)
        fputs(process_task(snapshot_process(graph->snapshot, holder->id), holder->task)->name, out);
    else if (holder->id == waiter->tid)
        fputs(holder->by_channel ? "its own process" : "itself", out);
    else
        phrase_party(out, graph, party_at(graph, vertex_of_holder(graph, holder)));
}

static void phrase_holders(FILE *out, const struct wait_graph *graph, const struct thread *thread)
{
    size_t count = count_holders(graph, thread), named = 0;
    const char *conjunction = thread_wait(thread)->kind == WAIT_FILE_LOCK ? " and " : " or ";

    HOLDER_EACH (holder, &thread_wait(thread)->holders) {
        if (!is_nameable(graph, thread, holder))
            continue;
        if (named == MAX_NAMED_HOLDERS) {
            fprintf(out, "%s%zu more", conjunction, count - named);
            return;
        }
        if (named++ > 0)
            fputs(named == count ? conjunction : ", ", out);
        phrase_holder(out, graph, holder, thread);
    }
}

static void phrase_vanished_owner(FILE *out, const struct wait_graph *graph, struct party party)
{
    pid_t owner = thread_wait(party.thread)->vanished_owner;
    struct party elsewhere = party_at(graph, vertex_of_thread(graph, owner));

    if (elsewhere.process && elsewhere.process != party.process) {
        fputs(" that was copied by fork while ", out);
        phrase_party(out, graph, elsewhere);
        fputs(" held it", out);
    } else {
        fprintf(out, " whose owner, thread %d, has exited or was left behind by fork", owner);
    }
}

/* The words before and after the holders. */
static const struct link {
    const char *before, *after;
} links[WAIT_OTHER + 1] = {
    [WAIT_MUTEX] = { "waits for a mutex held by ", "" },
    [WAIT_RWLOCK] = { "waits for a read-write lock held by ", "" },
    [WAIT_LIBC_LOCK] = { "waits for a lock inside the C library held by ", "" },
    [WAIT_FILE_LOCK] = { "waits for a file lock held by ", "" },
    [WAIT_JOIN] = { "waits to join ", "" },
    [WAIT_CHILD] = { "waits for child ", "" },
    [WAIT_PIPE_READ] = { "is reading an empty pipe that only ", " can write to" },
    [WAIT_PIPE_WRITE] = { "is writing to a full pipe that only ", " can read" },
    [WAIT_SOCKET] = { "waits on a socket whose other end belongs to ", "" },
    [WAIT_POLL] = { "waits for descriptors that depend on ", "" },
};

static bool has_link(const struct wait_graph *graph, const struct thread *thread)
{
    return thread->state != THREAD_STOPPED && links[thread_wait(thread)->kind].before &&
           !wait_opens_fifo(thread_wait(thread)) &&
           (!thread_awaits_result(thread) || thread_wait(thread)->kind == WAIT_JOIN) &&
           count_holders(graph, thread) > 0;
}

static void phrase_deadline(FILE *out, const struct thread *thread)
{
    if (thread_wait(thread)->deadline == DEADLINE_GIVE_UP)
        fputs(" until the runtime gives up", out);
    else if (thread->state == THREAD_TICKING &&
             thread_wait(thread)->deadline == DEADLINE_APPLICATION)
        fputs(" again and again", out);
    else if (thread_disregards(thread, DISREGARD(DEADLINE)) &&
             thread_wait(thread)->kind == WAIT_SLEEP)
        fputs(" between its rounds", out);
    else if (thread_wait(thread)->deadline != DEADLINE_APPLICATION)
        fputs(" with no timeout", out);
}

void phrase_wait(FILE *out, const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);
    const struct wait *wait = thread_wait(party.thread);

    if (party.thread->state == THREAD_STOPPED) {
        fputs("is stopped by a signal", out);
    } else if (has_link(graph, party.thread)) {
        if (wait->kind == WAIT_FILE_LOCK && wait->object)
            fprintf(out, "waits for a lock on %s held by ", wait->object);
        else if (wait->is_managed && wait_is_for_lock(wait) && wait->object)
            fprintf(out, "waits for the %s, held by ", wait->object);
        else
            fputs(links[wait->kind].before, out);
        phrase_holders(out, graph, party.thread);
        fputs(holders_are_partial(&wait->holders) ? " (and perhaps others)" : "", out);
        fputs(links[wait->kind].after, out);
    } else if (wait_is_for_remote_tasks(wait)) {
        fputs("waits for its tasks on other nodes", out);
    } else if (wait->vanished_owner) {
        fputs(wait_phrase(wait->kind), out);
        phrase_vanished_owner(out, graph, party);
    } else if (wait->kind == WAIT_FILESYSTEM && wait->object) {
        fprintf(out, "is stuck in %s: %s", wait->call ?: "the kernel", wait->object);
    } else if (thread_awaits_result(party.thread)) {
        fputs("waits for the result of a task", out);
    } else if (thread_spins(party.thread) && wait->call) {
        fprintf(out, "does not return from %s", wait->call);
    } else if (party.thread->errand && (wait->kind == WAIT_SLEEP || wait->kind == WAIT_NONE)) {
        fputs(party.thread->errand, out);
    } else if (wait_opens_fifo(wait)) {
        fprintf(out, "waits for someone to open the other end of %s", wait->object ?: "a FIFO");
    } else {
        fputs(wait_phrase(wait->kind), out);
        if (wait->kind != WAIT_FILESYSTEM && wait->kind != WAIT_NONE)
            phrase_deadline(out, party.thread);
    }
}

/* A process stands for its thread on the same cycle, or else for its first. */
static size_t leading_thread(const struct wait_graph *graph, size_t vertex)
{
    const struct vertex *process = vertex_at(graph, vertex);

    if (party_at(graph, vertex).thread)
        return vertex;
    if (!party_at(graph, vertex).process)
        return NO_VERTEX; /* a task */
    VEC_EACH (edge, &process->edges) {
        if (party_at(graph, edge->to).thread && vertex_at(graph, edge->to)->cycle == process->cycle)
            return edge->to;
    }
    return process->edges.count > 0 ? process->edges.items->to : NO_VERTEX;
}

/* The vertex of the holder that the sentence goes on with. */
static size_t next_holder(const struct wait_graph *graph, size_t vertex)
{
    const struct thread *thread = party_at(graph, vertex).thread;
    const struct holder *holder = cause_holder_in_cycle(graph, vertex);

    if (!has_link(graph, thread))
        return NO_VERTEX;
    HOLDER_EACH (other, &thread_wait(thread)->holders) {
        if (!holder && is_nameable(graph, thread, other) &&
            other->id != party_at(graph, vertex).process->pid)
            holder = other;
    }
    if (!holder && thread_wait(thread)->holders.items->kind == HOLDER_THREAD)
        holder = thread_wait(thread)->holders.items;
    return holder ? vertex_of_holder(graph, holder) : NO_VERTEX;
}

bool phrase_leads_on(const struct wait_graph *graph, size_t vertex)
{
    return has_link(graph, party_at(graph, vertex).thread);
}

void phrase_chain(FILE *out, const struct wait_graph *graph, size_t vertex)
{
    size_t told[MAX_LINKS];

    phrase_party(out, graph, party_at(graph, vertex));
    for (size_t count = 0;;) {
        const struct thread *thread = party_at(graph, vertex).thread;
        size_t holder = next_holder(graph, vertex);

        fputc(' ', out);
        phrase_wait(out, graph, vertex);
        told[count++] = vertex;
        vertex = holder == NO_VERTEX ? NO_VERTEX : leading_thread(graph, holder);
        for (size_t i = 0; i < count; i++)
            vertex = told[i] == vertex ? NO_VERTEX : vertex;
        if (vertex == NO_VERTEX)
            return;
        if (count == MAX_LINKS) {
            fputs(", and so on", out);
            return;
        }

        /* "Which" must follow the very name that it stands for. */
        struct party next = party_at(graph, vertex);
        if (count_holders(graph, thread) == 1 && !*links[thread_wait(thread)->kind].after &&
            (holder == vertex || next.thread->tid == next.process->pid)) {
            fputs(", which", out);
        } else {
            fputs(", and ", out);
            phrase_party(out, graph, next);
        }
    }
}
