#include "judge/origin.h"

#include <sys/wait.h>

#include "base/signal_names.h"
#include "judge/phrase.h"
#include "model/noted.h"

/* The words follow the culprit's name. */
static const struct explanation {
    const char *words, *advice;
} explanations[] = {
    [ORIGIN_FORKED_LOCK] = {
        "waits for a lock that no thread is left to release: it was forked while another thread "
        "ran, which probably held the lock",
        "Start the workers before any thread, or with the spawn or forkserver method. Otherwise "
        "make the lock anew in the child, as with os.register_at_fork.",
    },
    [ORIGIN_FORKED_TEAM] = {
        "waits for OpenMP threads that it does not have: OpenMP was used before the fork",
        "Fork before the first parallel region, or start the workers with the spawn or forkserver "
        "method. Otherwise keep to one thread (OMP_NUM_THREADS=1).",
    },
    [ORIGIN_FULL_POOL] = {
        "waits for a task that is queued behind it, as does every worker of its pool",
        "A task must not wait for another task of its own pool. Give the inner tasks a pool of "
        "their own, or wait for them outside the pool.",
    },
};

static const char lost_child_advice[] =
    "Find out why the worker died, from its output or the kernel's log (dmesg). "
    "Then have the parent notice such a death, by a timeout on the wait or a pool that "
    "fails the task, such as Python's ProcessPoolExecutor.";

static const char *const oom_words[] = {
    [OOM_UNKNOWN] = "",
    [OOM_NONE] = " (not by the OOM killer)",
    [OOM_IN_CGROUP] = " (the kernel has been out of memory, and killed in the job's cgroup)",
};

/* Any other kind has a cause of its own. */
static struct party find_subject(const struct wait_graph *graph, const struct cause *cause)
{
    bool is_open = cause->kind == FINDING_ALL_BLOCKED || cause->kind == FINDING_SHUTDOWN_HANG;

    return party_at(graph, is_open ? cause->culprits.items[0] : NO_VERTEX);
}

static void tell_status(FILE *out, int status)
{
    size_t signal = WIFSIGNALED(status) ? (size_t)WTERMSIG(status) : 0;

    if (signal && signal < signal_names.count && signal_names.items[signal])
        fprintf(out, " died of SIG%s", signal_names.items[signal]);
    else if (status && WIFEXITED(status))
        fprintf(out, " exited with status %d", WEXITSTATUS(status));
    else
        fputs(" died", out);
}

static void tell_lost_child(FILE *out, const struct wait_graph *graph, struct party party)
{
    const struct lost_child *lost = &party.process->lost_child;

    if (lost->pid)
        fprintf(out, "worker %d", lost->pid);
    else
        fputs("a worker", out);
    tell_status(out, lost->status);
    fprintf(out, "%s and its task was lost, but ", oom_words[lost->oom]);
    phrase_party(out, graph, party);
    fputs(" still waits for the result", out);
}

bool origin_summarise(FILE *out, const struct wait_graph *graph, const struct cause *cause)
{
    struct party party = find_subject(graph, cause);

    if (!origin_advice(graph, cause))
        return false;
    if (thread_wait(party.thread)->origin) {
        phrase_party(out, graph, party);
        fprintf(out, " %s", explanations[thread_wait(party.thread)->origin].words);
    } else {
        tell_lost_child(out, graph, party);
    }
    return true;
}

const char *origin_advice(const struct wait_graph *graph, const struct cause *cause)
{
    struct party party = find_subject(graph, cause);

    if (!party.thread)
        return NULL;
    if (thread_wait(party.thread)->origin)
        return explanations[thread_wait(party.thread)->origin].advice;
    return waits_for_lost_child(party) ? lost_child_advice : NULL;
}
