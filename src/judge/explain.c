#include "judge/explain.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/phrase.h"
#include "judge/ranks.h"

#define MAX_THREADS_TOLD 8

static const char *const advice[FINDING_ALL_BLOCKED + 1] = {
    [FINDING_STOPPED] =
        "Continue the process with kill -CONT, and find out what stopped it: a stray SIGSTOP, or "
        "a background process that touched the terminal.",
    [FINDING_IO_STALL] =
        "Check the server, daemon or disk behind that mount. The job may go on by itself once it "
        "answers, and until then even SIGKILL may not end it.",
    [FINDING_CRASH_HANDLER_HANG] =
        "The program has already crashed, so its results are not to be trusted. Fix the fault "
        "under the handler, and keep the handler to async-signal-safe calls, or turn it off "
        "(Mono: MONO_DEBUG=no-gdb-backtrace).",
    [FINDING_FINALIZER_HANG] =
        "A finalizer must not take a lock or wait for another thread. Release the resource in "
        "Dispose or close instead, and hold no lock while waiting for finalizers.",
    [FINDING_MPI_STALL] =
        "Start with the first rank listed. Every rank must make the same collective calls in the "
        "same order, and every receive needs a send that does not itself wait for it.",
    [FINDING_ABANDONED_LOCK] =
        "Unlock on every path out of a thread. After fork in a threaded program, call only "
        "async-signal-safe functions until exec, or guard the lock with pthread_atfork.",
    [FINDING_PIPE_DEADLOCK] =
        "Read a child's output before waiting for it, and close unused ends in every process. "
        "Give a daemon its own standard streams.",
    [FINDING_LOCK_CYCLE] =
        "Take these locks in the same order everywhere, and hold none while waiting for a thread "
        "or process that needs it.",
    [FINDING_SHUTDOWN_HANG] =
        "The work may be done: check the output. Then make the program tell that thread to stop "
        "before it exits. Until it does, 'hangdog run --kill --done-if COMMAND' ends such a job "
        "and keeps a good result.",
    [FINDING_ALL_BLOCKED] =
        "Find what should have ended that wait: a signal sent before the wait began, a worker that "
        "died, or input that never came. A timeout on the wait would turn this into an error.",
};

static void summarise_exit(FILE *out, const struct web *web, const struct cause *cause)
{
    const struct process *process = cause_exiting_process(web, cause);

    phrase_party(out, web, (struct party){ process, NULL });
    fputs(process->phase == PHASE_MAIN_RETURNED ? " has finished its main program but cannot exit: "
                                                : " is exiting but cannot finish: ",
          out);
}

/* Follows the first culprit's wait. No ownership singles it out, so the others are named too. */
static void summarise_dead_ends(FILE *out, const struct web *web, const struct cause *cause)
{
    const struct thread *first = web_party(web, cause->culprits.items[0]).thread;
    size_t others = cause->culprits.count - 1;

    if (!phrase_leads_on(web, cause->culprits.items[0]))
        phrase_place(out, first);
    if (others == 0 && cause->kind == FINDING_ALL_BLOCKED)
        fputs(", and nothing in the job makes progress", out);
    if (others == 0)
        return;

    fputs(", and ", out);
    phrase_party(out, web, web_party(web, cause->culprits.items[1]));
    if (others == 2) {
        fputs(" and ", out);
        phrase_party(out, web, web_party(web, cause->culprits.items[2]));
    } else if (others > 2) {
        fprintf(out, " and %zu more threads", others - 1);
    }
    fputs(others == 1 ? " waits too" : " wait too", out);
}

static char *summarise(const struct web *web, const struct cause *cause)
{
    size_t first = cause->culprits.items[0];
    struct party process = { web_party(web, first).process, NULL };
    struct text text;
    FILE *out = text_begin(&text);

    if (cause->kind == FINDING_SHUTDOWN_HANG) {
        summarise_exit(out, web, cause);
    } else if (cause->kind == FINDING_CRASH_HANDLER_HANG) {
        phrase_party(out, web, process);
        fputs(" has crashed and is stuck in its crash handler: ", out);
    } else if (cause->kind == FINDING_FINALIZER_HANG) {
        phrase_party(out, web, process);
        fputs(" is held up by a finalizer: ", out);
    }
    phrase_chain(out, web, first);
    if (cause->kind == FINDING_SHUTDOWN_HANG || cause->kind == FINDING_ALL_BLOCKED)
        summarise_dead_ends(out, web, cause);
    if (cause->kind == FINDING_STOPPED)
        fputs(", and the rest of the job waits for it", out);
    return text_end(&text);
}

static char *tell_thread(const struct web *web, size_t node)
{
    struct party party = web_party(web, node);
    const struct thread *thread = party.thread;
    struct text text;
    FILE *out = text_begin(&text);

    phrase_party(out, web, party);
    if (thread->state != THREAD_STOPPED)
        phrase_place(out, thread);
    fputc(' ', out);
    phrase_wait(out, web, node);
    if (thread->wait.object && thread->wait.kind != WAIT_FILESYSTEM)
        fprintf(out, " [%s]", thread->wait.object);
    if (thread->state == THREAD_PARKED)
        fprintf(out, "; it has not moved for %s",
                duration_format(progress_still_for(web->progress, thread)).text);
    return text_end(&text);
}

/* What could yet end the thread's wait, in words that follow its name; or NULL. */
static const char *doubt_about(struct party party)
{
    const struct thread *thread = party.thread;

    if (thread->state == THREAD_UNKNOWN)
        return "could not be read";
    if (thread->wait.deadline == DEADLINE_GIVE_UP)
        return "will give up waiting in the end";
    if (thread->state == THREAD_TICKING)
        return "keeps waking, and may yet release the others";
    if (thread->wait.reach == REACH_OUTSIDE && thread->wait.kind == WAIT_MPI)
        return "may depend on ranks or messages that cannot be seen from here";
    if (thread->wait.reach == REACH_OUTSIDE)
        return "may yet be answered by something outside the job, or by a timeout that cannot be "
               "seen";
    VEC_EACH (holder, &thread->wait.holders) {
        if (holder->kind == HOLDER_OUTSIDE)
            return "depends on a process outside the job";
    }
    if (party.process->may_have_alarm && web_is_interruptible(&thread->wait))
        return "catches SIGALRM or has a timer, which may be about to fire";
    return NULL;
}

static void tell_doubt(struct finding *finding, const struct web *web, const struct cause *cause)
{
    VEC_EACH (node, &cause->chain) {
        const char *doubt = doubt_about(web_party(web, *node));
        struct text text;

        if (!doubt)
            continue;
        fputs("this may not be a hang: ", text_begin(&text));
        phrase_party(text.out, web, web_party(web, *node));
        fprintf(text.out, " %s", doubt);
        VEC_PUSH(&finding->evidence, text_end(&text));
        return;
    }
}

static void tell_threads(struct finding *finding, const struct web *web)
{
    for (size_t i = 0; i < finding->threads.count && i < MAX_THREADS_TOLD; i++)
        VEC_PUSH(&finding->evidence,
                 tell_thread(web, web_thread_node(web, finding->threads.items[i])));
    if (finding->threads.count > MAX_THREADS_TOLD)
        VEC_PUSH(&finding->evidence, alloc_format("%zu more threads wait with them",
                                                  finding->threads.count - MAX_THREADS_TOLD));
}

void explain_finding(struct finding *finding, const struct web *web, const struct cause *cause)
{
    finding->advice = alloc_string(advice[cause->kind]);
    if (cause->kind == FINDING_MPI_STALL) {
        finding->summary = ranks_summarise(web, cause);
        ranks_tell(web, cause, MAX_THREADS_TOLD, &finding->evidence);
    } else {
        finding->summary = summarise(web, cause);
        tell_threads(finding, web);
    }
    if (web->progress->quiet_for >= web->progress->patience)
        VEC_PUSH(&finding->evidence, alloc_format("nothing in the job has made progress for %s",
                                                  duration_format(web->progress->quiet_for).text));
    if (finding->confidence == CONFIDENCE_POSSIBLE)
        tell_doubt(finding, web, cause);
}

void explain_aside(struct finding *finding)
{
    VEC_PUSH(&finding->evidence,
             alloc_string("the rest of the job can still move, and may end without these threads"));
}
