#include "judge/naming.h"

#include <string.h>

#include "base/text.h"
#include "model/own_code.h"

static bool has_namesake(const struct snapshot *snapshot, const struct process *process)
{
    VEC_EACH (other, &snapshot->processes) {
        if (other != process && other->rank == process->rank &&
            (other->rank != NO_RANK ? other->ppid != process->pid && other->pid != process->ppid
                                    : strcmp(other->name, process->name) == 0))
            return true;
    }
    return false;
}

static void name_process(FILE *out, const struct process *process, bool needs_id)
{
    if (process->rank != NO_RANK)
        fprintf(out, "rank %d", process->rank);
    else if (process->program && text_matches(process->name, "*MainThread"))
        fputs(process->program, out); /* it has given up its name for its first thread's */
    else
        fputs(process->name, out);
    if (needs_id)
        fprintf(out, " (%d)", process->local_pid ?: process->pid);
    if (process->host)
        fprintf(out, " on %s", process->host);
}

static const char *given_name(const struct process *process, const struct thread *thread)
{
    return strcmp(thread_name(thread), process->name) == 0 ? NULL : thread_name(thread);
}

static const char *own_function(const struct process *process, const struct thread *thread)
{
    const struct frame *own = stack_find_own(thread->stack, 0);

    return own && !given_name(process, thread) && thread->tid != process->pid ? own->function
                                                                              : NULL;
}

/* What `label` gives for the thread, unless it gives that for another too. */
static const char *if_unique(struct party party,
                             const char *(*label)(const struct process *, const struct thread *))
{
    const char *found = label(party.process, party.thread);

    VEC_EACH (thread, &party.process->threads) {
        if (found && thread != party.thread &&
            strcmp(label(party.process, thread) ?: "", found) == 0)
            return NULL;
    }
    return found;
}

static void name_thread(FILE *out, struct party party, enum naming naming)
{
    const struct thread *thread = party.thread;
    const char *name = given_name(party.process, thread);
    const char *function = naming == NAMING_PLAIN ? if_unique(party, own_function) : NULL;
    bool is_first = thread->tid == party.process->pid;

    if (is_first)
        fputs("the main thread", out);
    else if (name)
        fprintf(out, "thread \"%s\"", name);
    else if (function)
        fprintf(out, "the thread in %s", function);
    else
        fprintf(out, "thread %d", thread->tid);
    if ((is_first || name) &&
        (naming == NAMING_FULL || (!is_first && !if_unique(party, given_name))))
        fprintf(out, " (%d)", thread->tid);
}

void naming_thread_of(FILE *out, struct party party)
{
    if (party.thread->tid != party.process->pid) {
        name_thread(out, party, NAMING_FULL);
        fputs(" of ", out);
    }
    name_process(out, party.process, true);
}

void naming_party_from(FILE *out, const struct wait_graph *graph, struct party party,
                       const struct process *from, enum naming naming)
{
    const struct process *process = party.process;
    bool is_inside = graph->snapshot->processes.count == 1 ||
                     (from && process == from && naming == NAMING_PLAIN);

    /* Between processes, a main thread goes by its process's name. */
    if (party.thread &&
        (party.thread->tid != process->pid || (is_inside && process->threads.count > 1))) {
        name_thread(out, party, naming);
        if (is_inside || (naming == NAMING_PLAIN && if_unique(party, own_function) &&
                          !has_namesake(graph->snapshot, process)))
            return;
        fputs(" of ", out);
    }
    name_process(out, process, naming == NAMING_FULL || has_namesake(graph->snapshot, process));
}

void naming_party(FILE *out, const struct wait_graph *graph, struct party party, enum naming naming)
{
    naming_party_from(out, graph, party, NULL, naming);
}
