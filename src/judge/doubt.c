#include "judge/doubt.h"

#include "base/signal_names.h"
#include "base/text.h"
#include "judge/clock.h"
#include "judge/device.h"
#include "judge/naming.h"
#include "model/noted.h"
#include "model/signals.h"

#define MAX_SIGNALS_NAMED 3

/* These follow the thread's name. */
static const char *const words[] = {
    [WAY_UNREAD] = "could not be read",
    [WAY_GIVE_UP] = "will give up waiting in the end",
    [WAY_TICKS] = "keeps waking, and may yet end the wait",
    [WAY_OTHER_NODES] = "waits for tasks on other nodes, which cannot be seen from here",
    [WAY_OUTSIDE] = ("may yet be answered by something outside the job, or by a timeout that "
                     "cannot be seen"),
    [WAY_UNREAD_TIMEOUT] =
        "may have a timeout on its socket, which cannot be read here (pidfd_getfd)",
    [WAY_CLOCK] = "keeps waking for a library, which may be counting the time",
    [WAY_UNSEEN_MESSAGES] = ("may be exchanging messages that cannot be seen, and no breakpoint "
                             "(perf_event_open) has shown that its call never returns"),
    [WAY_DEVICE] = "has a kernel running on its GPU, which shows no work, but may yet end",
    [WAY_HIDDEN_CHILD] = "may depend on a process of the job that /proc hides (hidepid)",
    [WAY_CONTINUE] = "may have been suspended on purpose, and would go on at SIGCONT",
    [WAY_TIMER] = "has a timer, which may be about to fire",
};

static void tell_signals(FILE *out, uint64_t signals)
{
    fputs("catches ", out);
    for (int named = 0; signals && named < MAX_SIGNALS_NAMED; named++) {
        size_t signal = (size_t)signals_first(signals);
        const char *name = signal < signal_names.count ? signal_names.items[signal] : NULL;

        signals &= signals - 1;
        fputs(named == 0 ? "" : signals ? ", " : " and ", out);
        if (name)
            fprintf(out, "SIG%s", name);
        else
            fprintf(out, "signal %zu", signal);
    }
    fprintf(out, "%s, whose handler could end the wait", signals ? " and more" : "");
}

static bool tell_limit(FILE *out, const struct wait_graph *graph, struct party party)
{
    const struct process *limiter = way_out_limiter(graph, party.process);
    duration due;

    if (!way_out_limit_due(graph, party, &due))
        return false;
    naming_party(out, graph, limiter ? (struct party){ limiter, NULL } : party, NAMING_PLAIN);
    fputs(limiter ? " has a time limit on this step, which is due"
                  : " has a timeout on its wait, which is due",
          out);
    fprintf(out, due > 0 ? " in %s" : " now", duration_format(due).text);
    return true;
}

static bool is_named_fifo(const struct wait *wait)
{
    bool is_pipe = wait->kind == WAIT_PIPE_READ || wait->kind == WAIT_PIPE_WRITE;

    return wait_opens_fifo(wait) || (is_pipe && text_matches(wait->object, "/*|*: /*"));
}

static const char *find_why(const struct thread *thread)
{
    VEC_EACH (note, &thread->notes) {
        if (note->opens && note->why)
            return note->why;
    }
    return NULL;
}

static void tell_ticks(FILE *out, const struct wait_graph *graph, struct party party)
{
    const struct thread *thread = party.thread;

    if (thread->errand)
        fprintf(out, "%s, and so may be waiting for something outside the job", thread->errand);
    else if (thread->callback && clock_is_librarys(party))
        fprintf(out, "runs a library, which holds your function %s and may call it",
                thread->callback);
    else if (clock_awaits_new_deadline(graph->progress, thread))
        fprintf(out, "has a timeout of %s or more, and may end the wait then",
                duration_format(thread->history.turns.timeout).text);
    else
        fputs(words[WAY_TICKS], out);
}

/* NULL if the usual ones will do. */
static const char *find_device_words(struct party party, enum way_out way)
{
    const struct wait *wait = thread_wait(party.thread);

    if (way == WAY_DEVICE && device_state(party.process) == DEVICE_UNKNOWN)
        return "has a GPU that could not be read (nvidia-smi), and may be at work";
    if (wait->kind != WAIT_DEVICE)
        return NULL;
    if (way == WAY_UNSEEN_MESSAGES)
        return "may be making its call again and again, and no breakpoint (perf_event_open) has "
               "shown otherwise";
    if (way == WAY_OTHER_NODES)
        return "may wait for ranks on other nodes, which cannot be seen from here";
    if (way != WAY_OUTSIDE)
        return NULL;
    if (party.thread->sample.in_filesystem)
        return "waits inside the kernel's driver, which may yet answer";
    return wait->reach == REACH_OUTSIDE ? "is in a call that can take long"
                                        : "shares a communicator with a process outside the job";
}

bool doubt_tell_way(FILE *out, const struct wait_graph *graph, struct party party, enum way_out way)
{
    const struct wait *wait = thread_wait(party.thread);

    if (way == WAY_LIMIT)
        return tell_limit(out, graph, party);
    if (way == WAY_CLOSED && !wait_has_outside_holder(wait))
        return false;
    naming_party(out, graph, party, NAMING_PLAIN);
    fputc(' ', out);
    if (way == WAY_SIGNAL)
        tell_signals(out, way_out_signals(party.process));
    else if (way == WAY_CLOSED)
        fputs("depends on a process outside the job", out);
    else if (way == WAY_OUTSIDE && find_why(party.thread))
        fputs(find_why(party.thread), out);
    else if (way == WAY_UNREAD_TIMEOUT && wait->kind != WAIT_SOCKET && wait->kind != WAIT_POLL)
        fputs("may have set an alarm, which cannot be read", out);
    else if (way == WAY_TICKS)
        tell_ticks(out, graph, party);
    else if (find_device_words(party, way))
        fputs(find_device_words(party, way), out);
    else if (way == WAY_OUTSIDE && wait_is_for_ranks(wait))
        fputs("may depend on ranks or messages that cannot be seen from here", out);
    else if (way == WAY_OUTSIDE && is_named_fifo(wait))
        fputs("waits on a named FIFO, which any process may yet open", out);
    else
        fputs(words[way], out);
    return true;
}

/* A clock says little while something else holds the finding open. */
static bool tell_way(FILE *out, const struct wait_graph *graph, struct party party)
{
    enum way_out way = way_out_of(graph, party);

    return (way_out_hope(way) != HOPE_CLOCK ||
            vertex_at(graph, graph->start)->hope <= HOPE_CLOCK) &&
           doubt_tell_way(out, graph, party, way);
}

static bool tell_errand(FILE *out, const struct wait_graph *graph, struct party party)
{
    return party.thread->errand && doubt_tell_way(out, graph, party, WAY_TICKS);
}

static bool tell_on_chain(FILE *out, const struct wait_graph *graph, const struct cause *cause,
                          bool (*tell)(FILE *, const struct wait_graph *, struct party))
{
    VEC_EACH (vertex, &cause->chain) {
        if (tell(out, graph, party_at(graph, *vertex)))
            return true;
    }
    return false;
}

bool doubt_tell_off_chain(FILE *out, const struct wait_graph *graph)
{
    struct party party = party_at(graph, graph_find_source(&graph->solved, graph->start));

    if (!party.process || vertex_at(graph, graph->start)->hope == HOPE_ALIVE)
        return false;
    if (!party.thread && party.process->has_unread_tasks) {
        naming_party(out, graph, party, NAMING_PLAIN);
        fputs(" may have timers that cannot be read, as in an unknown version of its runtime", out);
        return true;
    }
    if (!party.thread)
        return false;
    if (tell_limit(out, graph, party))
        return true;

    const struct process *parent = snapshot_process(graph->snapshot, party.process->ppid);
    if (process_only_waits(party.process) && parent) {
        naming_party(out, graph, (struct party){ parent, NULL }, NAMING_PLAIN);
        fputs(" waits for ", out);
        naming_party(out, graph, party, NAMING_PLAIN);
        fputs(", and could then kill or signal what is stuck", out);
        return true;
    }
    naming_party(out, graph, party, NAMING_PLAIN);
    fprintf(out, " %s, and could yet kill or signal what is stuck",
            party.thread->state == THREAD_ACTIVE    ? "is running"
            : party.thread->state == THREAD_TICKING ? "keeps waking"
            : party.thread->state == THREAD_TIMED   ? "will wake at a deadline"
                                                    : "may be woken from outside the job");
    return true;
}

char *doubt_describe(const struct wait_graph *graph, const struct cause *cause)
{
    struct text text;
    FILE *out = text_begin(&text);

    /* A limit comes first, as it says how long there is to wait. */
    fputs(DOUBT, out);
    if (!tell_on_chain(out, graph, cause, tell_limit) &&
        !tell_on_chain(out, graph, cause, tell_errand) &&
        !tell_on_chain(out, graph, cause, tell_way) && !doubt_tell_off_chain(out, graph))
        fputs("another part of the job has moved lately, or still can", out);
    return text_end(&text);
}
