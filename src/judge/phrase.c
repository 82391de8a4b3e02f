#include "judge/phrase.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/noted.h"
#include "model/own_code.h"

#define MAX_LINKS 4
#define MAX_NAMED_HOLDERS 3

/* One wait as it is being told. */
struct telling {
    FILE *out;
    const struct wait_graph *graph;
    struct party party;
    const struct wait *wait;
    const char *call;
    enum naming naming;
    bool names_holders;
};

/* A thread that only stands between the user's and another process goes by its process's name. */
static struct party find_speaker(const struct subject *subject)
{
    bool is_go_between = !subject->own && waits_for_other_process(subject->party);

    return (struct party){ subject->party.process,
                           subject->task || is_go_between ? NULL : subject->party.thread };
}

void phrase_subject(FILE *out, const struct wait_graph *graph, const struct subject *subject)
{
    bool is_among_threads = subject->own && !subject->party.process->host &&
                            phrase_leads_on(graph, subject) &&
                            subject->wait->holders.items->kind == HOLDER_THREAD &&
                            !waits_for_other_process(subject->party);

    if (subject->task)
        fprintf(out, "%s of ", subject->task->name);
    naming_party_from(out, graph, find_speaker(subject),
                      is_among_threads ? subject->party.process : NULL,
                      subject->party.thread->state == THREAD_STOPPED ? NAMING_FULL : NAMING_PLAIN);
}

void phrase_with_call(FILE *out, const char *call, const char *phrase)
{
    int verb = (int)strcspn(phrase, " ");

    if (!call)
        fputs(phrase, out);
    else
        fprintf(out, "%.*s in %s%s%s", verb, phrase, call, *phrase == 'i' ? "," : "",
                phrase + verb);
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

/* Its own end of a channel or share of a lock would only confuse, beside the real holder. */
static bool is_nameable(const struct wait_graph *graph, struct party party,
                        const struct holder *holder)
{
    const struct wait *wait = thread_wait(party.thread);

    if (holder->kind == HOLDER_PROCESS && holder->id == party.process->pid &&
        (holder->by_channel || wait->kind == WAIT_FILE_LOCK) &&
        (waits_for_other_process(party) || wait_has_outside_holder(wait)))
        return false;
    return holder->kind == HOLDER_OUTSIDE ||
           (holder->kind != HOLDER_SHARER && vertex_of_holder(graph, holder) != NO_VERTEX);
}

static size_t count_holders(const struct wait_graph *graph, struct party party)
{
    size_t count = 0;

    HOLDER_EACH (holder, &thread_wait(party.thread)->holders)
        count += is_nameable(graph, party, holder);
    return count;
}

static void tell_holder(const struct telling *telling, const struct holder *holder)
{
    const struct wait_graph *graph = telling->graph;
    FILE *out = telling->out;

    if (holder->kind == HOLDER_OUTSIDE && holder->id)
        fprintf(out, "%s (%d) outside the job", holder->program ?: "a process", holder->id);
    else if (holder->kind == HOLDER_OUTSIDE)
        fprintf(out, "%s outside the job", holder->program ?: "a process");
    else if (holder->kind == HOLDER_TASK)
        fputs(process_task(snapshot_process(graph->snapshot, holder->id), holder->task)->name, out);
    else if (holder->id == telling->party.thread->tid)
        fputs(holder->by_channel ? "its own process" : "itself", out);
    else
        naming_party_from(out, graph, party_at(graph, vertex_of_holder(graph, holder)),
                          telling->party.process, telling->naming);
}

static void tell_holders(const struct telling *telling)
{
    size_t count = count_holders(telling->graph, telling->party), named = 0;
    const char *conjunction = telling->wait->kind == WAIT_FILE_LOCK ? " and " : " or ";

    HOLDER_EACH (holder, &telling->wait->holders) {
        if (!is_nameable(telling->graph, telling->party, holder))
            continue;
        if (named == MAX_NAMED_HOLDERS) {
            fprintf(telling->out, "%s%zu more", conjunction, count - named);
            return;
        }
        if (named++ > 0)
            fputs(named == count ? conjunction : ", ", telling->out);
        tell_holder(telling, holder);
    }
}

static void tell_vanished_owner(const struct telling *telling)
{
    pid_t owner = telling->wait->vanished_owner;
    struct party elsewhere = party_at(telling->graph, vertex_of_thread(telling->graph, owner));

    phrase_with_call(telling->out, telling->call, wait_phrase(telling->wait->kind));
    if (elsewhere.process && elsewhere.process != telling->party.process) {
        fputs(" that was copied by fork while ", telling->out);
        naming_party(telling->out, telling->graph, elsewhere, telling->naming);
        fputs(" held it", telling->out);
        return;
    }
    fputs(" whose owner", telling->out);
    if (telling->naming == NAMING_FULL)
        fprintf(telling->out, ", thread %d,", owner);
    fputs(telling->party.process->is_forked ? " has exited or was left behind by fork"
                                            : " has exited without unlocking it",
          telling->out);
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
    [WAIT_POLL] = { "waits for data from ", "" },
};

static bool has_link(const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    return thread->state != THREAD_STOPPED && links[thread_wait(thread)->kind].before &&
           !wait_opens_fifo(thread_wait(thread)) &&
           (!thread_awaits_result(thread) || thread_wait(thread)->kind == WAIT_JOIN) &&
           count_holders(graph, party) > 0;
}

/* It has a pipe by which its own threads wake it. */
static bool is_own_event_loop(struct party party)
{
    return thread_wait(party.thread)->kind == WAIT_POLL && !waits_for_other_process(party) &&
           !wait_has_outside_holder(thread_wait(party.thread));
}

static void tell_deadline(const struct telling *telling)
{
    const struct thread *thread = telling->party.thread;
    enum deadline deadline = telling->wait->deadline;

    if (deadline == DEADLINE_GIVE_UP)
        fputs(" until the runtime gives up", telling->out);
    else if (thread->state == THREAD_TICKING && deadline == DEADLINE_APPLICATION)
        fputs(" again and again", telling->out);
    else if (thread_disregards(thread, DISREGARD(DEADLINE)) && telling->wait->kind == WAIT_SLEEP)
        fputs(" between its rounds", telling->out);
    else if (wait_is_endless_sleep(&thread->wait))
        fputs(" for over a year, or for ever", telling->out);
    else if (deadline != DEADLINE_APPLICATION && telling->naming == NAMING_FULL)
        fputs(" with no timeout", telling->out);
}

/* "RLock 0x7f1b88345e00" is an RLock to whoever has no debugger. */
static void tell_managed_object(const struct telling *telling)
{
    const char *object = telling->wait->object;
    const char *address = telling->naming == NAMING_PLAIN ? strstr(object, " 0x") : NULL;

    phrase_with_call(telling->out, telling->call, "waits for the ");
    if (address)
        fprintf(telling->out, "%.*s%s", (int)(address - object), object,
                strchrnul(address + 1, ' '));
    else
        fputs(object, telling->out);
    fputs(", held by ", telling->out);
}

static void tell_link(const struct telling *telling)
{
    const struct wait *wait = telling->wait;

    if (wait->kind == WAIT_FILE_LOCK && wait->object) {
        phrase_with_call(telling->out, telling->call, "waits for a lock on ");
        fprintf(telling->out, "%s held by ", wait->object);
    } else if (wait->is_managed && wait_is_for_lock(wait) && wait->object) {
        tell_managed_object(telling);
    } else {
        phrase_with_call(telling->out, telling->call,
                         telling->call && wait->kind == WAIT_JOIN ? "waits for "
                                                                  : links[wait->kind].before);
    }
    tell_holders(telling);
    fputs(holders_are_partial(&wait->holders) ? " (and perhaps others)" : "", telling->out);
    fputs(links[wait->kind].after, telling->out);
}

/* How a library waits says nothing once its call is named, and little to its user before. */
static const char *find_plain_words(const struct telling *telling, const struct stack *stack)
{
    bool is_interpreted = stack_find_kind(stack, FRAME_MANAGED);

    switch (telling->wait->kind) {
    case WAIT_SEMAPHORE:
        if (!telling->call)
            return is_interpreted ? "waits for a lock" : NULL;
        return "waits";
    case WAIT_COND:
    case WAIT_FUTEX:
        return telling->call ? "waits" : "waits to be woken";
    case WAIT_POLL:
        return telling->call ? "waits" : "waits for input or an event";
    case WAIT_MUTEX:
    case WAIT_RWLOCK:
    case WAIT_BARRIER:
    case WAIT_JOIN:
    case WAIT_OTHER:
        return telling->call ? "waits" : NULL;
    case WAIT_SLEEP:
        return telling->call && !strcasestr(telling->call, "sleep") ? "waits" : NULL;
    default:
        return NULL;
    }
}

static void tell_unlinked(const struct telling *telling, const struct stack *stack)
{
    const struct wait *wait = telling->wait;
    const char *plain = telling->naming == NAMING_PLAIN ? find_plain_words(telling, stack) : NULL;

    phrase_with_call(telling->out,
                     plain || (wait->kind != WAIT_NONE && wait->kind != WAIT_SLEEP) ? telling->call
                                                                                    : NULL,
                     plain ?: wait_phrase(wait->kind));
}

static void tell(const struct telling *telling)
{
    const struct thread *thread = telling->party.thread;
    const struct wait *wait = telling->wait;
    FILE *out = telling->out;

    if (thread->state == THREAD_STOPPED) {
        fputs("is stopped by a signal", out);
    } else if (telling->names_holders) {
        tell_link(telling);
    } else if (wait_is_for_remote_tasks(wait)) {
        fputs("waits for its tasks on other nodes", out);
    } else if (wait->vanished_owner) {
        tell_vanished_owner(telling);
    } else if (wait->kind == WAIT_FILESYSTEM && wait->object) {
        fprintf(out, "is stuck in %s: %s", telling->call ?: wait->call ?: "the kernel", wait->object);
    } else if (thread_awaits_result(thread)) {
        phrase_with_call(out, telling->call, "waits for the result of a task");
    } else if (thread_spins(thread) && wait->call) {
        fprintf(out, "does not return from %s",
                wait->kind == WAIT_MPI ? wait->call : telling->call ?: wait->call);
    } else if (thread->errand && (wait->kind == WAIT_SLEEP || wait->kind == WAIT_NONE)) {
        fputs(thread->errand, out);
    } else if (wait_opens_fifo(wait)) {
        fprintf(out, "waits for someone to open the other end of %s", wait->object ?: "a FIFO");
    } else {
        tell_unlinked(telling, thread->stack);
        if (wait->kind != WAIT_FILESYSTEM && wait->kind != WAIT_NONE)
            tell_deadline(telling);
        if (wait->backlog)
            fprintf(out, ", with %" PRIu64 " item%s not done", wait->backlog,
                    wait->backlog > 1 ? "s" : "");
    }
}

void phrase_wait(FILE *out, const struct wait_graph *graph, const struct subject *subject)
{
    const struct telling telling = { out,
                                     graph,
                                     subject->party,
                                     subject->wait,
                                     subject->call,
                                     NAMING_PLAIN,
                                     phrase_leads_on(graph, subject) };

    if (!subject->task) {
        tell(&telling);
        return;
    }
    tell_unlinked(&telling, subject->stack);
    if (subject->wait->object && !text_starts_with(subject->wait->object, "0x"))
        fprintf(out, " (%s)", subject->wait->object);
}

void phrase_wait_in_full(FILE *out, const struct wait_graph *graph, size_t vertex)
{
    struct party party = party_at(graph, vertex);

    tell(&(struct telling){ out, graph, party, thread_wait(party.thread), NULL, NAMING_FULL,
                            has_link(graph, party) });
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

    HOLDER_EACH (other, &thread_wait(thread)->holders) {
        if (!holder && is_nameable(graph, party_at(graph, vertex), other) &&
            other->id != party_at(graph, vertex).process->pid)
            holder = other;
    }
    if (!holder && thread_wait(thread)->holders.items->kind == HOLDER_THREAD)
        holder = thread_wait(thread)->holders.items;
    return holder ? vertex_of_holder(graph, holder) : NO_VERTEX;
}

bool phrase_leads_on(const struct wait_graph *graph, const struct subject *subject)
{
    return !subject->task && !subject->is_client && has_link(graph, subject->party) &&
           !is_own_event_loop(subject->party);
}

/* Returns the thread that the sentence goes on with, having begun its clause; or NO_VERTEX. */
static size_t lead_on(FILE *out, const struct wait_graph *graph, const struct subject *subject,
                      const vertex_vec *told)
{
    size_t holder =
        phrase_leads_on(graph, subject) ? next_holder(graph, subject->vertex) : NO_VERTEX;
    size_t vertex = holder == NO_VERTEX ? NO_VERTEX : leading_thread(graph, holder);
    struct party next = party_at(graph, vertex);

    if (!next.thread || vertex_vec_has(told, vertex))
        return NO_VERTEX;
    if (told->count == MAX_LINKS) {
        fputs(", and so on", out);
        return NO_VERTEX;
    }

    /* "Which" must follow the very name that it stands for. */
    if (count_holders(graph, subject->party) == 1 && !*links[subject->wait->kind].after &&
        (holder == vertex || next.thread->tid == next.process->pid)) {
        fputs(", which", out);
    } else {
        fputs(", and ", out);
        naming_party(out, graph, next, NAMING_PLAIN);
    }
    return vertex;
}

void phrase_chain(FILE *out, const struct wait_graph *graph, const struct subject *subject,
                  vertex_vec *told)
{
    AUTO(subject_clear) struct subject next = { 0 };

    phrase_subject(out, graph, subject);
    for (;; subject = &next) {
        fputc(' ', out);
        phrase_wait(out, graph, subject);
        VEC_PUSH(told, subject->vertex);

        size_t vertex = lead_on(out, graph, subject, told);
        if (vertex == NO_VERTEX)
            return;

        AUTO_FREE char *previous = alloc_string(subject->call ?: "");
        subject_clear(&next);
        next = subject_at(graph, vertex);
        if (wait_is_for_lock(next.wait) && strcmp(next.call ?: "", previous) == 0)
            alloc_replace(&next.call, NULL);
    }
}
