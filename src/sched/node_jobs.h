/*
 * The node's processes, grouped into the schedulers' jobs. It goes by what a job cannot forge, and
 * reads no job's memory or files. It does read Grid Engine's spool, so it runs under a guard.
 */
#pragma once

#include "job/job.h"
#include "os/proc.h"

#define SCHED_GRIDENGINE "gridengine"
#define SCHED_SLURM "slurm"

struct node_job {
    /*
     * A JOB_FOREST. Its root is the batch script or, failing that, the oldest lead or process. The
     * scheduler's own processes, the caller and the caller's ancestors are never listed.
     */
    struct job job;
    struct job_identity identity; /* Slurm: the task's own job id, no task and no user */
    uid_t owner;
    unsigned steps;  /* parallel steps that have tasks on this node */
    bool has_script; /* the root is the batch script */
    bool has_caller; /* the caller runs inside this job, or is its shepherd's hook */
};

struct node_process {
    pid_t pid; /* first, for proc_compare_pids() */
    struct proc_stat stat;
    pid_t group;
    uid_t uid, effective_uid;
    char *groups;         /* as after "Groups:" in its status */
    bool is_caller;       /* or an ancestor of the caller */
    bool is_schedulers;   /* a shepherd or a slurmstepd */
    struct node_job *job; /* NULL if it is in none */
};

struct node_jobs {
    VEC(struct node_process) processes; /* by pid, without the kernel's threads */
    VEC(struct node_job *) jobs;        /* one that has ended may have no process listed */
    string_vec warnings;                /* each about a job that could not be identified */
};

/*
 * A Grid Engine job is found through its shepherd, which also runs its epilog. Only root can see
 * where a shepherd's files are, so other users name their own job's `spool` (SGE_JOB_SPOOL_DIR).
 * It may be NULL.
 */
void node_jobs_list(struct node_jobs *node, const char *spool);
void node_jobs_clear(struct node_jobs *node);

/* NULL if there is none. A `task` of NULL, "0" or "undefined" means a job that is no array. */
struct node_job *node_find_job(const struct node_jobs *node, const char *scheduler, const char *id,
                               const char *task);

struct node_process *node_process(const struct node_jobs *node, pid_t pid);
struct node_process *node_parent(const struct node_jobs *node, const struct node_process *child);

/* For the schedulers' files: the job of this name and owner, which is added if it is new. */
struct node_job *node_jobs_add(struct node_jobs *node, const char *scheduler, const char *id,
                               const char *task, uid_t owner);

/* Whether it runs as root or as the caller, so that its name can be believed. */
bool node_trusts(const struct node_process *process);

/* After giving more processes a `job`: adds their descendants, and lists each job afresh. */
void node_jobs_assign_descendants(struct node_jobs *node);
