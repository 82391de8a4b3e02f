/*
 * A thread can have only one tracer, and crash handlers often run gdb on their own process. So
 * that process is detached until the debugger exits. The debugger's parent sees that exit only
 * after the tracer, which therefore reattaches in time to see the abort that follows.
 */
#include "sample/traced_threads.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define DEBUGGERS "gdb|gdb-*|gdbserver|cuda-gdb|lldb|lldb-*|eu-stack|strace|ltrace|createdump"
#define GENERATIONS 4 /* between a crash handler and its debugger: shells and scripts */

struct traced_thread *traced_threads_get(traced_threads *threads, pid_t tid)
{
    VEC_EACH (entry, threads) {
        if (entry->tid == tid)
            return entry;
    }
    return VEC_PUSH(threads, (struct traced_thread){ .tid = tid });
}

pid_t traced_threads_process(struct traced_thread *entry)
{
    if (!entry->pid) {
        AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", entry->tid);
        entry->pid = status ? (pid_t)proc_number(status, "Tgid:", 10) : entry->tid;
    }
    return entry->pid;
}

static void forget(traced_threads *threads, struct traced_thread *entry)
{
    VEC_FREE(&entry->faults);
    *entry = threads->items[--threads->count];
}

static void request_detach(traced_threads *threads, pid_t pid)
{
    VEC_EACH (entry, threads) {
        if (traced_threads_process(entry) == pid)
            entry->leaving = tracee_interrupt(entry->tid);
    }
}

static void reattach(traced_threads *threads, pid_t pid)
{
    AUTO_VEC pid_vec tids = { 0 };

    proc_list(AT_FDCWD, &tids, "/proc/%d/task", pid);
    for (size_t i = threads->count; i-- > 0;) {
        struct traced_thread *entry = &threads->items[i];

        if (entry->pid == pid && !VEC_FIND(&tids, &entry->tid, proc_compare_pids))
            forget(threads, entry);
    }
    VEC_EACH (tid, &tids) {
        traced_threads_get(threads, *tid)->leaving = false;
        tracee_seize(*tid, TRACEE_FAMILY);
    }
}

/* The debuggee's pid may have been reused meanwhile, but not by an ancestor of the debugger. */
static bool is_ancestor(pid_t ancestor, pid_t pid)
{
    struct proc_stat stat;

    for (int i = 0; i < GENERATIONS && pid != ancestor && proc_read_stat(pid, pid, &stat); i++)
        pid = stat.ppid;
    return pid == ancestor;
}

void traced_threads_remove(traced_threads *threads, pid_t tid)
{
    struct traced_thread *entry = traced_threads_get(threads, tid);
    pid_t debuggee = entry->debuggee;

    forget(threads, entry);
    if (debuggee && is_ancestor(debuggee, tid))
        reattach(threads, debuggee);
}

/* The ancestor that has had the latest fault, or 0. */
static pid_t find_debuggee(traced_threads *threads, pid_t debugger)
{
    pid_t debuggee = 0;
    duration latest = 0;

    VEC_EACH (entry, threads) {
        duration time = entry->faults.count ? entry->faults.items[entry->faults.count - 1].time : 0;

        if (time > latest && is_ancestor(traced_threads_process(entry), debugger)) {
            debuggee = entry->pid;
            latest = time;
        }
    }
    return debuggee;
}

void traced_threads_note_exec(traced_threads *threads, const struct tracee_stop *stop)
{
    struct proc_stat stat;

    VEC_FREE(&traced_threads_get(threads, stop->tid)->faults);
    if (!proc_read_stat(stop->tid, stop->tid, &stat) ||
        !(stat.is_32_bit || text_matches(stat.name, DEBUGGERS))) {
        tracee_resume(stop);
        return;
    }

    /*
     * Either way, the debugger's own children are left for it to trace. A 32-bit program is
     * detached too: tracing makes some calls fail, and its calls could not be restarted.
     */
    pid_t debuggee = stat.is_32_bit ? 0 : find_debuggee(threads, stop->tid);
    if (debuggee) {
        traced_threads_get(threads, stop->tid)->debuggee = debuggee;
        request_detach(threads, debuggee);
        tracee_set_scope(stop->tid, TRACEE_ALONE);
        tracee_resume(stop);
    } else {
        traced_threads_remove(threads, stop->tid);
        tracee_detach(stop);
    }
}
