#include "sample/exit_stop.h"

#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "os/proc.h"

/* A thread may be stuck in the kernel. Before Linux 5.16, the core dump waits for those held. */
#define THREAD_WAIT_LIMIT SECOND

static struct exit_stop *find_or_add(exit_stop_vec *exits, pid_t pid, int signal)
{
    struct proc_stat stat = { 0 };

    VEC_EACH (known, exits) {
        if ((*known)->crashed.pid == pid && !(*known)->complete)
            return *known;
    }

    struct exit_stop *fresh = alloc_zeroed(1, sizeof *fresh);
    proc_read_stat(pid, pid, &stat);
    fresh->since = duration_now();
    fresh->crashed =
        (struct crashed_process){ .pid = pid, .was.ppid = stat.ppid, .signal = signal };
    memcpy(fresh->crashed.was.name, stat.name, sizeof stat.name);
    return *VEC_PUSH(exits, fresh);
}

void exit_stop_note_exit(exit_stop_vec *exits, traced_threads *threads,
                         const struct tracee_stop *stop)
{
    struct traced_thread *entry = traced_threads_get(threads, stop->tid);
    int status = tracee_event_detail(stop->tid);

    if (!WIFSIGNALED(status) || !crashed_signal_is_fault(WTERMSIG(status)) || entry->reported) {
        tracee_resume(stop);
        return;
    }
    crashed_add_thread(
        &find_or_add(exits, traced_threads_process(entry), WTERMSIG(status))->crashed, stop->tid);
    tracee_collect(stop);
}

static bool have_all_threads_stopped(const struct crashed_process *crashed)
{
    struct proc_stat leader;

    /* A main thread that ended earlier is still counted. */
    return !proc_read_stat(crashed->pid, crashed->pid, &leader) ||
           crashed->threads.count + (leader.state == 'Z') >= leader.threads;
}

static void complete(struct exit_stop *held, traced_threads *threads)
{
    held->complete = true;
    held->crashed.culprit = held->crashed.threads.items[0].tid;
    VEC_EACH (entry, threads) {
        if (traced_threads_process(entry) == held->crashed.pid) {
            entry->reported = true;
            crashed_weigh_thread(&held->crashed, entry->tid, &entry->faults);
        }
    }
}

static void release(struct exit_stop *held)
{
    held->released = true;
    VEC_EACH (thread, &held->crashed.threads)
        tracee_resume(&(struct tracee_stop){ thread->tid, TRACEE_EXITING, 0 });
}

bool exit_stop_update(exit_stop_vec *exits, traced_threads *threads)
{
    size_t kept = 0;
    bool holding = false;

    VEC_EACH (slot, exits) {
        struct exit_stop *held = *slot;
        duration age = duration_now() - held->since;

        if (!held->complete &&
            (age >= THREAD_WAIT_LIMIT || have_all_threads_stopped(&held->crashed)))
            complete(held, threads);
        if (!held->released && (held->closed || age >= EXIT_STOP_LIMIT))
            release(held);
        holding |= !held->released;
        if (held->closed) {
            crashed_clear(&held->crashed);
            free(held);
        } else {
            exits->items[kept++] = held;
        }
    }
    exits->count = kept;
    return holding;
}
