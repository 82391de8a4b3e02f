#include "sample/sample.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "model/fields.h"
#include "model/noted.h"
#include "os/proc.h"
#include "sample/parallel.h"

#define SERVING_LIMIT (500 * MILLISECOND)
#define SERVING_PAUSE MILLISECOND

void sample_begin_look(struct snapshot *snapshot)
{
    snapshot->lost_process = false;
    VEC_EACH (process, &snapshot->processes) {
        process->sample.ran = process->sample.lost_thread = false;
        process->sample.new_tcp_bytes = 0;
        VEC_EACH (thread, &process->threads) {
            thread->sample.is_new = thread->sample.ran = false;
            thread->sample.progressed = thread->sample.was_read = false;
            thread->sample.reaped = thread->sample.only_paged = false;
            thread->sample.served_hangdog = false;
            thread->sample.spent = 0;
            thread->sample.bytes = 0;
        }
    }
}

/* One system call says whether any thread of a process has run. */
static void read_process_clock(struct process *process)
{
    duration cpu = proc_cpu_time(process->pid);

    process->sample.ran |= cpu < 0 || cpu != process->sample.cpu;
    process->sample.cpu = cpu;

    /* The clock does not advance for a thread that is starved of the CPU. */
    VEC_EACH (thread, &process->threads)
        process->sample.ran |= thread->sample.state == 'R';
}

static void drop_thread(struct catalog *catalog, struct process *process, struct thread *thread)
{
    process->sample.lost_thread |= thread_role(thread) != ROLE_SERVICE && thread->sample.start_time;
    if (thread->sample.detail >= DETAIL_STACK && thread_role(thread) == ROLE_APPLICATION &&
        thread->history.author != AUTHOR_LIBRARY)
        process->ended_thread = catalog_string(catalog, thread_name(thread));
    type_release(&thread_type, thread);
}

/* Makes the process's threads those of `tids`, keeping what is known of each. */
static void merge_threads(struct catalog *catalog, struct process *process, const pid_vec *tids)
{
    __typeof__(process->threads) threads = {
        .items = alloc_resize(NULL, tids->count, sizeof(struct thread)),
        .capacity = tids->count,
    };

    VEC_EACH (thread, &process->threads) {
        if (!VEC_FIND(tids, &thread->tid, proc_compare_pids))
            drop_thread(catalog, process, thread);
    }
    VEC_EACH (tid, tids) {
        const struct thread *known = process_thread(process, *tid);
        VEC_PUSH(&threads, known ? *known : (struct thread){ .tid = *tid });
    }
    VEC_FREE(&process->threads);
    process->threads = threads;
}

static bool has_threads(const struct process *process, const pid_vec *tids)
{
    for (size_t i = 0; i < tids->count && i < process->threads.count; i++) {
        if (tids->items[i] != process->threads.items[i].tid)
            return false;
    }
    return tids->count == process->threads.count;
}

static void sample_process(struct catalog *catalog, struct process *process,
                           enum thoroughness thoroughness)
{
    AUTO_CLOSE int tasks = thread_open_tasks(process->pid);
    pid_vec tids = { 0 };
    size_t kept = 0;

    proc_list(tasks, &tids, ".");
    if (!has_threads(process, &tids))
        merge_threads(catalog, process, &tids);
    VEC_FREE(&tids);

    AUTO_FREE bool *found = alloc_zeroed(process->threads.count, sizeof *found);
    parallel_sample(tasks, process, thoroughness, found);

    process->sample.live_tid = 0;
    VEC_EACH (thread, &process->threads) {
        if (!found[thread - process->threads.items]) {
            drop_thread(catalog, process, thread);
            continue;
        }
        thread->sample.may_yield |= process->has_busy_waits && thread->sample.state == 'R';
        if (thread->tid == process->pid)
            memcpy(process->name, thread->name, sizeof process->name);
        if (thread_is_live(thread) && (!process->sample.live_tid || thread->tid == process->pid))
            process->sample.live_tid = thread->tid;
        process->threads.items[kept++] = *thread;
    }
    process->threads.count = kept;
}

static void merge_processes(struct snapshot *snapshot, const job_member_vec *members)
{
    __typeof__(snapshot->processes) processes = { 0 };

    VEC_EACH (process, &snapshot->processes) {
        const struct job_member *member = VEC_FIND(members, &process->pid, proc_compare_pids);
        if (!member || member->start_time != process->sample.start_time) {
            process_clear(process);
            snapshot->lost_process = true;
        }
    }
    VEC_EACH (member, members) {
        const struct process *known = snapshot_process(snapshot, member->pid);
        struct process process = {
            .pid = member->pid,
            .rank = NO_RANK,
            .exit = OWN_EXIT_UNREAD,
            .sample.start_time = member->start_time,
        };

        if (known && known->sample.start_time == member->start_time)
            process = *known;
        else
            read_process_clock(&process);
        process.ppid = member->ppid;
        VEC_PUSH(&processes, process);
    }
    VEC_FREE(&snapshot->processes);
    snapshot->processes = processes;
}

void sample_job(struct snapshot *snapshot, struct job *job, enum thoroughness thoroughness)
{
    bool changed = thoroughness != READ_CHANGES || snapshot->processes.count == 0;

    /* The clocks come first, so that a fork during the listing shows at the next look. */
    VEC_EACH (process, &snapshot->processes) {
        read_process_clock(process);
        changed |= process->sample.ran;
    }
    if (!changed)
        return;

    job_member_vec members = { 0 };
    if (thoroughness != READ_CHANGES)
        job->childless.count = 0;
    job_list_readable(job, &members);
    merge_processes(snapshot, &members);
    VEC_FREE(&members);

    size_t kept = 0;
    VEC_EACH (process, &snapshot->processes) {
        if (process->sample.ran || process->threads.count == 0 || thoroughness != READ_CHANGES)
            sample_process(snapshot->catalog, process, thoroughness);
        if (process->threads.count > 0) {
            snapshot->processes.items[kept++] = *process;
        } else {
            process_clear(process);
            snapshot->lost_process = true;
        }
    }
    snapshot->processes.count = kept;
}

bool sample_begin_serving(struct snapshot *snapshot)
{
    bool has_server = false;

    THREAD_EACH (process, thread, snapshot) {
        thread->sample.is_serving = thread->sample.awaits_request;
        has_server |= thread->sample.is_serving;
    }
    return has_server;
}

void sample_end_serving(struct snapshot *snapshot)
{
    duration deadline = duration_now() + SERVING_LIMIT;

    THREAD_EACH (process, thread, snapshot) {
        if (!thread->sample.is_serving)
            continue;

        /* The kernel tells it of a closed file without waiting for the answer. */
        AUTO_CLOSE int tasks = thread_open_tasks(process->pid);
        while (thread_sample(tasks, thread, READ_CHANGES) && !thread->sample.awaits_request &&
               duration_now() < deadline)
            usleep(SERVING_PAUSE / MICROSECOND);
        thread->sample.is_serving = false;
        read_process_clock(process);
    }
}
