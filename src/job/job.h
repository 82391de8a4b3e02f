/* Which processes make up a job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/duration.h"
#include "base/vec.h"

/* A pipe, socket or file, as stat(2) identifies it. */
struct file_id {
    uint64_t device, inode;
};

/* The processes that a hangdog starts in order to watch. */
enum helper {
    HELPER_NONE,
    HELPER_WATCHER,
    HELPER_KEEPER,
    HELPER_ASKER, /* it asks about GPUs, or descends from the one that does */
    HELPER_OTHER,
};

struct job_member {
    pid_t pid;
    uint64_t start_time;
    pid_t ppid;
    enum helper helper;
    duration cpu; /* its clock, from before anything else was read of it; or 0 or less */
    bool has_one_thread, is_childless; /* false if not known */
};
typedef VEC(struct job_member) job_member_vec;

/* A process that waits for one that is not its child, as srun does for a task. */
struct job_proxy {
    pid_t pid;
    pid_t lead;              /* 0 if that one is not known, or is on another node */
    bool awaits_other_nodes; /* nothing shows that all its tasks are on this one */
    bool is_wrapper;         /* it is `hangdog run`, which moves no data of the job's */
};

/* The first process of a parallel task. */
struct job_task {
    pid_t pid;
    uint64_t step; /* a mark of its step, which is the same on every node */
};

enum job_extent {
    JOB_PROCESS,      /* the root alone */
    JOB_TREE,         /* the root and its descendants; orphans leave the job */
    JOB_UNDER_REAPER, /* all descendants of `reaper`, a subreaper: nothing can leave */
    JOB_LISTED,       /* those of `listed` that are still there */
    JOB_FOREST,       /* the same, and their descendants */
};

struct job {
    enum job_extent extent;
    pid_t root;               /* the command: the job has ended when it has */
    uint64_t root_start_time; /* see struct proc_stat */
    pid_t reaper;

    /* JOB_UNDER_REAPER: the files that the command inherited. Others may hold them too. */
    VEC(struct file_id) inherited;

    job_member_vec listed; /* by pid */
    pid_vec leads;         /* those of them that a scheduler or a wrapper started and waits for */
    VEC(struct job_proxy) proxies; /* a row for each lead, and the rows of one proxy together */
    VEC(struct job_task) tasks;
    bool has_outside_step; /* it has more steps here than launchers */

    bool follows_sockets; /* its `peers` are looked for: see peers.h */
    job_member_vec peers; /* by pid; they and their descendants are read, but never signalled */

    /* By pid, as job_list_readable() last found them. Until one runs, it is not read again. */
    job_member_vec childless;
};

/* Sets the root and its start time. False, with errno, if there is no such process. */
bool job_set_root(struct job *job, pid_t root);

/* Whether the root has exited with all its threads, or its pid is now another's. */
bool job_has_ended(const struct job *job);

/*
 * Replaces `members` with the job's processes, zombies included, in order of pid. The caller and
 * its parent are never among them. One call may miss a process that is being forked or re-parented.
 */
void job_list(const struct job *job, job_member_vec *members);

/* The same, with its peers and their descendants, and as wrappers_see_through() leaves it. */
void job_list_readable(struct job *job, job_member_vec *members);

/* Whether the process is the root, or is waited for by a scheduler or a proxy. */
bool job_awaits(const struct job *job, pid_t pid);

void job_clear(struct job *job);
