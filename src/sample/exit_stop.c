#include "sample/exit_stop.h"

#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "os/proc.h"

/* A thread may be stuck in the kernel. Before Linux 5.16, the core dump waits for those held. */
#define GATHERING_TIME SECOND

static struct morgue_case *open_case(morgue *cases, pid_t pid, int signal)
{
    struct proc_stat stat = { 0 };

    VEC_EACH (known, cases) {
        if ((*known)->death.pid == pid && !(*known)->complete)
            return *known;
    }

    struct morgue_case *fresh = alloc_zeroed(1, sizeof *fresh);
    proc_read_stat(pid, pid, &stat);
    fresh->since = duration_now();
    fresh->death = (struct death){ .pid = pid, .was.ppid = stat.ppid, .signal = signal };
    memcpy(fresh->death.was.name, stat.name, sizeof stat.name);
    return *VEC_PUSH(cases, fresh);
}

void morgue_note_exit(morgue *cases, roster *threads, const struct tracee_stop *stop)
{
    struct roster_entry *entry = roster_get(threads, stop->tid);
    int status = tracee_event_detail(stop->tid);

    if (!WIFSIGNALED(status) || !death_is_crash(WTERMSIG(status)) || entry->mourned) {
        tracee_resume(stop);
        return;
    }
    death_add_thread(&open_case(cases, roster_process(entry), WTERMSIG(status))->death, stop->tid);
    tracee_collect(stop);
}

static bool has_gathered(const struct death *death)
{
    struct proc_stat leader;

    /* A main thread that ended earlier is still counted. */
    return !proc_read_stat(death->pid, death->pid, &leader) ||
           death->threads.count + (leader.state == 'Z') >= leader.threads;
}

static void complete(struct morgue_case *held, roster *threads)
{
    held->complete = true;
    held->death.culprit = held->death.threads.items[0].tid;
    VEC_EACH (entry, threads) {
        if (roster_process(entry) == held->death.pid) {
            entry->mourned = true;
            death_suspect(&held->death, entry->tid, &entry->faults);
        }
    }
}

static void release(struct morgue_case *held)
{
    held->released = true;
    VEC_EACH (thread, &held->death.threads)
        tracee_resume(&(struct tracee_stop){ thread->tid, TRACEE_EXITING, 0 });
}

bool morgue_tend(morgue *cases, roster *threads)
{
    size_t kept = 0;
    bool holding = false;

    VEC_EACH (slot, cases) {
        struct morgue_case *held = *slot;
        duration age = duration_now() - held->since;

        if (!held->complete && (age >= GATHERING_TIME || has_gathered(&held->death)))
            complete(held, threads);
        if (!held->released && (held->closed || age >= MORGUE_LIMIT))
            release(held);
        holding |= !held->released;
        if (held->closed) {
            death_clear(&held->death);
            free(held);
        } else {
            cases->items[kept++] = held;
        }
    }
    cases->count = kept;
    return holding;
}
