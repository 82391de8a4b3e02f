#include "job/kill.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/process_ref.h"

#define PAUSE (10 * MILLISECOND)
#define STOP_ROUNDS 20 /* a process that may not be signalled could fork for ever */

static struct job tree_of(const struct job_member *member)
{
    return (struct job){ .extent = JOB_TREE,
                         .root = member->pid,
                         .root_start_time = member->start_time };
}

static bool is_alive(const struct job_member *member)
{
    struct job tree = tree_of(member);

    return !job_has_ended(&tree);
}

static void signal_member(const struct job_member *member, int signal)
{
    AUTO(process_ref_close) struct process_ref process = process_ref_open(member->pid);

    if (is_alive(member))
        process_ref_signal(&process, signal);
}

static int compare_ages(const void *a, const void *b)
{
    const struct job_member *one = a, *other = b;

    return COMPARE(one->start_time, other->start_time) ?: COMPARE(one->pid, other->pid);
}

/* Parents first, or a script would go on to its next step when it saw this one die. */
static void signal_all(const job_member_vec *members, int signal)
{
    VEC_EACH (member, members)
        signal_member(member, signal);
}

/* Adds the live processes of `job` to the sorted `members`. */
static void add_members(const struct job *job, job_member_vec *members)
{
    AUTO_VEC job_member_vec listed = { 0 };
    const job_member_vec known = *members;
    size_t added = 0;

    job_list(job, &listed);
    VEC_EACH (member, &listed) {
        /* A user may ask about the shell that started hangdog. */
        if (member->pid != getppid() && !VEC_FIND(&known, member, compare_ages) && is_alive(member))
            listed.items[added++] = *member;
    }
    for (size_t i = 0; i < added; i++)
        VEC_PUSH(members, listed.items[i]);
    VEC_SORT(members, compare_ages);
}

static bool can_lose_orphans(const struct job *job)
{
    return job->extent == JOB_TREE || job->extent == JOB_FOREST;
}

/* With no reaper, an orphan is known only by having been seen. */
static void update_members(const struct job *job, job_member_vec *members)
{
    AUTO_VEC job_member_vec earlier = *members;

    *members = (job_member_vec){ 0 };
    add_members(job, members);
    VEC_EACH (member, &earlier) {
        struct job tree = tree_of(member);

        if (can_lose_orphans(job) && !VEC_FIND(members, member, compare_ages))
            add_members(&tree, members);
    }
}

/* With no reaper, a child forked just before its parent's death would escape: so stop all first. */
static void signal_job(const struct job *job, job_member_vec *members, int signal)
{
    update_members(job, members);
    for (size_t round = 0, stopped = 0;
         can_lose_orphans(job) && members->count != stopped && round < STOP_ROUNDS; round++) {
        signal_all(members, SIGSTOP);
        stopped = members->count;
        update_members(job, members);
    }
    signal_all(members, signal);
    if (signal != SIGKILL)
        signal_all(members, SIGCONT);
}

/* A listing can miss a process that forks and exits, but the reaper ends only with the last one. */
static bool is_over(const struct job *job, const job_member_vec *members)
{
    return members->count == 0 &&
           (job->extent != JOB_UNDER_REAPER || strchr("ZX", proc_state(job->reaper)));
}

void job_kill(const struct job *job, int signal, duration grace, pid_vec *survivors)
{
    AUTO_VEC job_member_vec members = { 0 };

    /* What a process starts in order to clean up is left alone until `grace` is over. */
    signal_job(job, &members, signal);
    for (duration end = duration_now() + grace; !is_over(job, &members) && duration_now() < end;) {
        usleep(PAUSE / MICROSECOND);
        update_members(job, &members);
    }
    for (duration end = duration_now() + KILL_LIMIT;
         !is_over(job, &members) && duration_now() < end;) {
        usleep(PAUSE / MICROSECOND);
        signal_job(job, &members, SIGKILL);
    }
    VEC_EACH (member, &members)
        VEC_PUSH(survivors, member->pid);
}
