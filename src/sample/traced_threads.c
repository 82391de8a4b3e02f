/*
 * A thread can have only one tracer, and crash handlers like to run gdb on their own process. So
 * that process is let go for as long as the debugger lives. The debugger's parent hears of its end
 * only after the tracer, which is therefore back in time to see the abort that follows.
 */
#include "sample/traced_threads.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define DEBUGGERS "gdb|gdb-*|gdbserver|cuda-gdb|lldb|lldb-*|eu-stack|strace|ltrace|createdump"
#define GENERATIONS 4 /* between a crash handler and its debugger: shells and scripts */

struct roster_entry *roster_get(roster *threads, pid_t tid)
{
    VEC_EACH (entry, threads) {
        if (entry->tid == tid)
            return entry;
    }
    return VEC_PUSH(threads, (struct roster_entry){ .tid = tid });
}

pid_t roster_process(struct roster_entry *entry)
{
    if (!entry->pid) {
        AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", entry->tid);
        entry->pid = status ? (pid_t)proc_number(status, "Tgid:", 10) : entry->tid;
    }
    return entry->pid;
}

static void forget(roster *threads, struct roster_entry *entry)
{
    VEC_FREE(&entry->faults);
    *entry = threads->items[--threads->count];
}

static void leave(roster *threads, pid_t pid)
{
    VEC_EACH (entry, threads) {
        if (roster_process(entry) == pid)
            entry->leaving = tracee_interrupt(entry->tid);
    }
}

static void rejoin(roster *threads, pid_t pid)
{
    pid_vec tids = { 0 };

    proc_list(AT_FDCWD, &tids, "/proc/%d/task", pid);
    for (size_t i = threads->count; i-- > 0;) {
        struct roster_entry *entry = &threads->items[i];

        if (entry->pid == pid && !VEC_FIND(&tids, &entry->tid, proc_compare_pids))
            forget(threads, entry);
    }
    VEC_EACH (tid, &tids) {
        roster_get(threads, *tid)->leaving = false;
        tracee_seize(*tid, TRACEE_FAMILY);
    }
    VEC_FREE(&tids);
}

/* The patient may have ended meanwhile, and its id gone to a stranger; but not to an ancestor. */
static bool is_ancestor(pid_t ancestor, pid_t pid)
{
    struct proc_stat stat;

    for (int i = 0; i < GENERATIONS && pid != ancestor && proc_read_stat(pid, pid, &stat); i++)
        pid = stat.ppid;
    return pid == ancestor;
}

void roster_remove(roster *threads, pid_t tid)
{
    struct roster_entry *entry = roster_get(threads, tid);
    pid_t patient = entry->patient;

    forget(threads, entry);
    if (patient && is_ancestor(patient, tid))
        rejoin(threads, patient);
}

/* The ancestor that has had the latest fault, or 0. */
static pid_t find_patient(roster *threads, pid_t debugger)
{
    pid_t patient = 0;
    duration latest = 0;

    VEC_EACH (entry, threads) {
        duration time = entry->faults.count ? entry->faults.items[entry->faults.count - 1].time : 0;

        if (time > latest && is_ancestor(roster_process(entry), debugger)) {
            patient = entry->pid;
            latest = time;
        }
    }
    return patient;
}

void roster_note_exec(roster *threads, const struct tracee_stop *stop)
{
    struct proc_stat stat;

    VEC_FREE(&roster_get(threads, stop->tid)->faults);
    if (!proc_read_stat(stop->tid, stop->tid, &stat) ||
        !(stat.is_32_bit || text_matches(stat.name, DEBUGGERS))) {
        tracee_resume(stop);
        return;
    }

    /*
     * Either way, the debugger's own children are left for it to trace. A 32-bit program is let go
     * too: tracing makes some calls fail, and its calls could not be restarted.
     */
    pid_t patient = stat.is_32_bit ? 0 : find_patient(threads, stop->tid);
    if (patient) {
        roster_get(threads, stop->tid)->patient = patient;
        leave(threads, patient);
        tracee_set_scope(stop->tid, TRACEE_ALONE);
        tracee_resume(stop);
    } else {
        roster_remove(threads, stop->tid);
        tracee_detach(stop);
    }
}
