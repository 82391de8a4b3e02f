#include "model/snapshot.h"

#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/fields.h"

const struct names thread_state_names =
    NAMES([THREAD_UNKNOWN] = "unknown", [THREAD_ACTIVE] = "active", [THREAD_TICKING] = "ticking",
          [THREAD_TIMED] = "timed", [THREAD_PARKED] = "parked", [THREAD_STOPPED] = "stopped",
          [THREAD_ZOMBIE] = "zombie");

const struct names thread_role_names =
    NAMES([ROLE_APPLICATION] = "application", [ROLE_BYSTANDER] = "bystander",
          [ROLE_SERVICE] = "service", [ROLE_DELEGATE] = "delegate", [ROLE_FINALIZER] = "finalizer");

const struct names proxy_kind_names =
    NAMES([PROXY_LAUNCHER] = "launcher", [PROXY_WRAPPER] = "wrapper");

const struct names oom_names = NAMES([OOM_NONE] = "none", [OOM_IN_CGROUP] = "in_cgroup");

const struct names stack_gap_names =
    NAMES([GAP_REFUSED] = "refused", [GAP_UNSAFE] = "unsafe", [GAP_MOVED] = "moved",
          [GAP_LOST] = "lost", [GAP_FOREIGN] = "foreign", [GAP_KERNEL] = "kernel");

const struct names process_phase_names =
    NAMES([PHASE_RUNNING] = "running", [PHASE_MAIN_RETURNED] = "main_returned",
          [PHASE_EXITING] = "exiting");

void snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){ .catalog = catalog_new() };
}

void process_clear(struct process *process)
{
    type_release(&process_type, process);
}

void snapshot_clear(struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes)
        process_clear(process);
    VEC_FREE(&snapshot->processes);
    free(snapshot->version);
    free(snapshot->host);
    job_identity_clear(&snapshot->job);
    file_progress_clear(&snapshot->files);
    VEC_FREE(&snapshot->event.leftovers);
    VEC_FREE(&snapshot->reported_devices);
    string_vec_clear(&snapshot->warnings);
    string_vec_clear(&snapshot->census);
    catalog_free(snapshot->catalog);
    *snapshot = (struct snapshot){ 0 };
}

void snapshot_warn(struct snapshot *snapshot, const char *format, ...)
{
    AUTO_FREE char *warning = ALLOC_FORMAT_OWN(format);

    VEC_EACH (earlier, &snapshot->warnings) {
        if (strcmp(*earlier, warning) == 0)
            return;
    }
    VEC_PUSH(&snapshot->warnings, TAKE(warning));
}

bool snapshot_is_census(const struct snapshot *snapshot)
{
    return !snapshot->scope.root && !snapshot->job.id;
}

char *snapshot_name_mpi_job(const struct snapshot *snapshot)
{
    const struct job_identity *job = &snapshot->job;
    const struct process *first = NULL;
    int count = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (process->rank != NO_RANK && count++ == 0)
            first = process;
    }
    if (!first || count >= first->world_size)
        return NULL;
    return alloc_format("%d %s %s %s", first->world_size, job->user ?: "", job->id ?: first->name,
                        job->task ?: "");
}

bool job_identity_has_parts(const struct job_identity *job)
{
    return job->nodes > 1 || job->leader_id;
}

struct job_identity job_identity_copy_names(const struct job_identity *job)
{
    struct job_identity copy = *job;

    copy.command = (string_vec){ 0 };
    type_unshare(&job_identity_type, &copy);
    return copy;
}

bool job_identity_has_user_name(const struct job_identity *job)
{
    return job->user && job->user[strspn(job->user, "0123456789")];
}

void job_identity_clear(struct job_identity *job)
{
    type_clear(&job_identity_type, job);
}

/* Processes and threads both begin with their id. */
void snapshot_sort(struct snapshot *snapshot)
{
    VEC_SORT(&snapshot->processes, vec_compare_int);
    VEC_EACH (process, &snapshot->processes) {
        VEC_SORT(&process->threads, vec_compare_int);
        VEC_SORT(&process->timers, timer_compare);
    }
}

struct process *snapshot_process(const struct snapshot *snapshot, pid_t pid)
{
    return VEC_FIND(&snapshot->processes, &pid, vec_compare_int);
}

struct thread *process_thread(const struct process *process, pid_t tid)
{
    return VEC_FIND(&process->threads, &tid, vec_compare_int);
}

struct thread *snapshot_thread(const struct snapshot *snapshot, pid_t tid, struct process **owner)
{
    size_t count = snapshot->processes.count, after = 0;

    /* A thread's id mostly comes soon after its process's, so the search goes back from there. */
    for (size_t end = count; after < end;) {
        size_t middle = after + (end - after) / 2;

        if (snapshot->processes.items[middle].pid <= tid)
            after = middle + 1;
        else
            end = middle;
    }
    for (size_t back = 1; back <= count; back++) {
        struct process *process = &snapshot->processes.items[(after + count - back) % count];
        struct thread *thread = process_thread(process, tid);

        if (thread && owner)
            *owner = process;
        if (thread)
            return thread;
    }
    return NULL;
}

bool process_is_readable_by(const struct process *process, uid_t user)
{
    const struct readers *readers = &process->sample.readers;

    if (readers->kind != READERS_UNKNOWN)
        return readers->kind == READERS_USER && readers->user == user;

    /* A zombie has only a name and a state, which anyone can see. */
    VEC_EACH (thread, &process->threads) {
        if (thread_is_live(thread) || thread->stack)
            return false;
    }
    return true;
}

const struct task *process_task(const struct process *process, uint64_t id)
{
    VEC_EACH (task, &process->tasks) {
        if (task->id == id)
            return task;
    }
    return NULL;
}

bool task_is_timed(const struct process *process, const struct task *task)
{
    return task->wait.kind == WAIT_SLEEP ||
           VEC_FIND(&process->timers, &(struct timer){ .wakes = task->id }, timer_compare);
}

const char *thread_name(const struct thread *thread)
{
    return *thread->runtime_name ? thread->runtime_name : thread->name;
}

bool snapshot_has_refused_thread(const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread->sample.call.status == CALL_REFUSED && thread_is_live(thread))
            return true;
    }
    return false;
}

bool thread_is_live(const struct thread *thread)
{
    return thread->sample.state != 'Z' && thread->sample.state != 'X';
}

bool thread_is_asleep(const struct thread *thread)
{
    return thread->sample.call.status == CALL_BLOCKED || thread->sample.call.status == CALL_FAULTED;
}

const struct task *snapshot_task_at(const struct snapshot *snapshot, const struct place *place)
{
    struct process *process = snapshot_process(snapshot, place->tid);

    if (!place->task || (!process && !snapshot_thread(snapshot, place->tid, &process)))
        return NULL;
    VEC_EACH (task, &process->tasks) {
        if (strcmp(task->name, place->task) == 0)
            return task;
    }
    return NULL;
}

const struct stack *snapshot_stack_at(const struct snapshot *snapshot, const struct place *place)
{
    const struct task *task = snapshot_task_at(snapshot, place);
    const struct thread *thread = snapshot_thread(snapshot, place->tid, NULL);

    return task ? task->stack : thread ? thread->stack : NULL;
}

bool snapshot_await_children(const struct snapshot *snapshot, const struct process *process,
                             struct wait *wait)
{
    struct wait children = { .kind = WAIT_CHILD };

    VEC_EACH (child, &snapshot->processes) {
        if (child->ppid == process->pid && child->sample.live_tid)
            VEC_PUSH(&children.holders,
                     (struct holder){ .kind = HOLDER_PROCESS, .id = child->pid });
    }
    if (children.holders.count == 0)
        return false;
    children.call = TAKE(wait->call);
    wait_clear(wait);
    *wait = children;
    return true;
}
