#include "judge/origin.h"

#include <sys/wait.h>

#include "base/signal_names.h"
#include "base/text.h"
#include "judge/phrase.h"
#include "model/noted.h"

#define LOCK_FILES "*[Ll]ock*|*LOCK*|*.lck|*.pid"
#define DATABASES "postgres*|postmaster|mysqld|mariadbd"
#define DATABASE_PORTS "*:5432|*:3306|*:1433|*:1521"

#define ADVICE_TO_SPAWN                                                                            \
    "Start the workers as new programs and not by a bare fork (Python: "                           \
    "multiprocessing.get_context(\"spawn\")), or fork before the first use of that library."

typedef const char *teller(FILE *out, const struct wait_graph *graph,
                           const struct subject *subject);

static void begin(FILE *out, const struct wait_graph *graph, const struct subject *subject,
                  const char *phrase)
{
    phrase_subject(out, graph, subject);
    fputc(' ', out);
    phrase_with_call(out, subject->call, phrase);
}

static const char *tell_known(FILE *out, const struct wait_graph *graph,
                              const struct subject *subject)
{
    static const struct {
        const char *words, *advice;
    } explanations[] = {
        [ORIGIN_FORKED_LOCK] = {
            "waits for a lock that no thread is left to release: it was forked while another "
            "thread ran, which probably held the lock",
            "Start the workers before any thread, or with the spawn or forkserver method. "
            "Otherwise make the lock anew in the child, as with os.register_at_fork.",
        },
        [ORIGIN_FORKED_TEAM] = {
            "waits for OpenMP threads that it does not have: OpenMP was used before the fork",
            "Fork before the first parallel region, or start the workers with the spawn or "
            "forkserver method. Otherwise keep to one thread (OMP_NUM_THREADS=1).",
        },
        [ORIGIN_FULL_POOL] = {
            "waits for a task that is queued behind it, as does every worker of its pool",
            "A task must not wait for another task of its own pool. Give the inner tasks a pool "
            "of their own, or wait for them outside the pool.",
        },
    };
    enum origin origin = subject->wait->origin;

    if (origin)
        begin(out, graph, subject, explanations[origin].words);
    return explanations[origin].advice;
}

static void tell_death(FILE *out, const struct lost_child *lost)
{
    static const char *const oom_words[] = {
        [OOM_UNKNOWN] = "",
        [OOM_NONE] = " (not by the OOM killer)",
        [OOM_IN_CGROUP] = " (the kernel has been out of memory, and killed in the job's cgroup)",
    };
    size_t signal = WIFSIGNALED(lost->status) ? (size_t)WTERMSIG(lost->status) : 0;

    fputs("a worker", out);
    if (signal && signal < signal_names.count && signal_names.items[signal])
        fprintf(out, " died of SIG%s", signal_names.items[signal]);
    else if (lost->status && WIFEXITED(lost->status))
        fprintf(out, " exited with status %d", WEXITSTATUS(lost->status));
    else
        fputs(" died", out);
    fputs(oom_words[lost->oom], out);
}

/* The other side of a queue between processes is a child, or another child of the parent. */
static const struct lost_child *find_lost(const struct wait_graph *graph,
                                          const struct subject *subject)
{
    const struct process *process = subject->party.process;
    const struct process *parent = snapshot_process(graph->snapshot, process->ppid);

    if (waits_for_lost_child(subject->party))
        return &process->lost_child;
    if (subject->wait->is_private)
        return NULL;
    HOLDER_EACH (holder, &subject->wait->holders) {
        if (holder->kind != HOLDER_SHARER && !holder->by_channel)
            continue;
        if (process->lost_child.status)
            return &process->lost_child;
        if (parent && holder->id == parent->pid && parent->lost_child.status)
            return &parent->lost_child;
    }
    return NULL;
}

static const char *tell_lost_child(FILE *out, const struct wait_graph *graph,
                                   const struct subject *subject)
{
    const struct lost_child *lost = find_lost(graph, subject);
    bool is_pool = thread_awaits_result(subject->party.thread);

    if (!lost)
        return NULL;
    tell_death(out, lost);
    fputs(is_pool ? " and its task was lost, but " : ", but ", out);
    phrase_subject(out, graph, subject);
    fputs(" still ", out);
    phrase_with_call(out, subject->call,
                     is_pool ? "waits for the result" : "waits to hear from it");
    if (is_pool)
        return "Find out why the worker died, from its output or the kernel's log (dmesg). Then "
               "have the parent notice such a death, by a timeout on the wait or a pool that fails "
               "the task, such as Python's ProcessPoolExecutor.";
    return "Find out why the worker died, from its output or the kernel's log (dmesg). Then have "
           "it report its errors through the queue, or wait with a timeout and check that the "
           "workers are still alive.";
}

static const char *tell_prompt(FILE *out, const struct wait_graph *graph,
                               const struct subject *subject)
{
    enum prompt prompt = subject->party.thread->wait.prompt;

    if (!prompt)
        return NULL;
    begin(out, graph, subject,
          prompt == PROMPT_PASSWORD ? "waits at a prompt for a password, which nobody types"
                                    : "waits at a prompt on the terminal, which nobody answers");
    if (prompt == PROMPT_PASSWORD)
        return "Give it a key, a token or a credentials file, and forbid it to ask (ssh -o "
               "BatchMode=yes, sudo -n, GIT_TERMINAL_PROMPT=0), so that it fails at once instead.";
    return "Run it non-interactively: give it the answer in advance, by an option (such as -y, -f "
           "or unzip's -o), a file or credentials, and forbid it to ask (as with </dev/null or "
           "GIT_TERMINAL_PROMPT=0).";
}

static const char *tell_lock_file(FILE *out, const struct wait_graph *graph,
                                  const struct subject *subject, const struct polled_file *file)
{
    begin(out, graph, subject, "waits for the lock file ");
    fprintf(out, "%s to go away. It is %s old", file->path, duration_format(file->age).text);
    if (file->presence == FILE_IN_USE) {
        fprintf(out, ", and process %d has it open", file->user);
        return "See why the process that has the lock file open does not finish.";
    }
    if (file->presence == FILE_UNUSED)
        fputs(", and no process on this machine has it open", out);
    return "It may be stale, left by a run that was killed. If no job on another machine is "
           "using it, delete it, and this job will go on.";
}

static const char *tell_polled_file(FILE *out, const struct wait_graph *graph,
                                    const struct subject *subject)
{
    const struct polled_file *file = &subject->party.thread->polled;

    if (!file->path || file->presence == FILE_UNKNOWN)
        return NULL;
    if (file->presence == FILE_ABSENT) {
        begin(out, graph, subject, "waits for ");
        fprintf(out, "%s to appear", file->path);
        return "Check that path, and whether the step that should write it has failed or never "
               "ran. Have the loop give up after a time.";
    }
    if (file->is_claimed || text_matches(text_basename(file->path), LOCK_FILES))
        return tell_lock_file(out, graph, subject, file);
    begin(out, graph, subject, "is polling ");
    fprintf(out, "%s, which has not changed for %s", file->path, duration_format(file->age).text);
    return "See whether whatever should change or remove that file is still running. Have the loop "
           "give up after a time.";
}

static const char *find_server(const struct wait *wait)
{
    HOLDER_EACH (holder, &wait->holders) {
        if (holder->kind == HOLDER_OUTSIDE && holder->program)
            return holder->program;
    }
    return NULL;
}

static const char *tell_silent_peer(FILE *out, const struct wait_graph *graph,
                                    const struct subject *subject)
{
    const struct wait *wait = &subject->party.thread->wait;
    const struct peer *peer = &wait->peer;
    const char *server = find_server(wait);

    if (!peer->address || subject_awaits_wakening(subject))
        return NULL;
    begin(out, graph, subject, "waits for ");
    fprintf(out, "%s%s%s, which has been silent for %s", server ?: "", server ? " at " : "",
            peer->address, duration_format(peer->silent_for).text);
    if (text_matches(server, DATABASES) || text_matches(peer->address, DATABASE_PORTS))
        return "The query is slow, or waits for a lock: ask the database which (pg_stat_activity, "
               "SHOW PROCESSLIST). The lock may be this job's own, held by an open transaction on "
               "another connection: commit or close that first.";
    return "Check that server and the way to it. Give the connection a read timeout, so that the "
           "job retries or fails instead of waiting.";
}

/* A library's call may need its threads. A queue or an event of the user's does not. */
static bool waits_in_package(const struct subject *subject)
{
    for (const struct frame *frame = subject->own; frame && frame-- > subject->stack->frames;) {
        if (frame_is_application(frame))
            return true;
    }
    return false;
}

static const char *tell_fork(FILE *out, const struct wait_graph *graph,
                             const struct subject *subject)
{
    struct left_threads left = clues_left_threads(graph->snapshot, subject->party.process);
    bool waits_inside = subject_awaits_wakening(subject) || wait_is_for_lock(subject->wait) ||
                        thread_spins(subject->party.thread);

    if (!left.count || !waits_inside || phrase_leads_on(graph, subject) ||
        !(left.is_awaited || waits_in_package(subject) || thread_spins(subject->party.thread) ||
          subject->wait->kind == WAIT_LIBC_LOCK))
        return NULL;
    if (left.is_awaited) {
        begin(out, graph, subject, "waits for threads of ");
        fprintf(out,
                "%s that it does not have: they were started before the fork, and stayed "
                "in its parent",
                left.library);
    } else {
        begin(out, graph, subject, "waits");
        fputs(", perhaps for a thread that it does not have: it was forked from a parent with "
              "several threads",
              out);
    }
    return ADVICE_TO_SPAWN;
}

static const char *tell_ended_thread(FILE *out, const struct wait_graph *graph,
                                     const struct subject *subject)
{
    const char *ended = subject->party.process->ended_thread;

    if (!ended || !subject_awaits_wakening(subject) || !subject->call ||
        !text_matches(subject->call, "*[Qq]ueue*|*.get|*.put|*.take|*.pop|*.recv"))
        return NULL;
    begin(out, graph, subject, "waits");
    fprintf(out, ", but thread \"%s\", which may have been the queue's other side, has ended",
            ended);
    return "Look earlier in the output for an error in that thread. Have it tell the other side in "
           "a finally block, as with an end marker, or give this wait a timeout.";
}

const char *origin_tell(FILE *out, const struct wait_graph *graph, const struct subject *subject)
{
    static teller *const tellers[] = {
        tell_known,       tell_lost_child, tell_prompt,       tell_polled_file,
        tell_silent_peer, tell_fork,       tell_ended_thread,
    };

    ARRAY_EACH (tell, tellers) {
        const char *advice = (*tell)(out, graph, subject);

        if (advice)
            return advice;
    }
    return NULL;
}
