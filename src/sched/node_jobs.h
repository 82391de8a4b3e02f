/*
 * The node's processes, grouped into the schedulers' jobs. Only what a job cannot forge is used,
 * and no job's memory or files are read. A scheduler's spool is, so listing needs a time limit.
 */
#pragma once

#include "base/labels.h"
#include "job/job.h"
#include "os/proc.h"
#include "os/tcp.h"
#include "os/users.h"
#include "sched/sched.h"

#define PROBE_COMMAND "probe" /* what --job runs on each node */

struct node_job {
    /*
     * A JOB_FOREST. Its root is the batch script or, failing that, the oldest lead or process. The
     * scheduler's own processes, the caller and the caller's ancestors are never listed.
     */
    struct job job;
    const struct scheduler *scheduler; /* NULL for none */
    struct job_identity identity;      /* as far as it is known without the job's environment */
    uid_t owner;
    unsigned steps;  /* parallel steps that have tasks on this node */
    bool has_script; /* the root is the batch script */
    bool has_caller; /* the caller runs inside this job, or is its daemon's hook */
};

struct node_process {
    pid_t pid; /* first, for proc_compare_pids() */
    struct proc_stat stat;
    pid_t group, session;
    uid_t uid, effective_uid;
    char *groups;          /* as after "Groups:" in its status */
    bool is_caller;        /* or an ancestor of the caller */
    bool is_probe;         /* it is one of --job, or was started by one */
    bool leads_to_probe;   /* it is an ancestor of one, such as sshd */
    bool is_daemons_child; /* it leads a job or a step, even an interactive one, which has no `job`
                            */
    const struct scheduler *daemon_of; /* NULL unless it is a scheduler's daemon */
    struct node_job *job;              /* NULL if it is in none */
    uint64_t step;                     /* see struct job_task; 0 if it is no such process */
};

enum node_caller {
    NODE_CALLER_OTHER,
    NODE_CALLER_HOOK,  /* a scheduler has started it for one job */
    NODE_CALLER_PROBE, /* it may be an ordinary user's, who asks about their own jobs */
};

struct node_jobs {
    enum node_caller caller;
    VEC(struct node_process) processes; /* by pid, without the kernel's threads */
    VEC(struct node_job *) jobs;        /* one that has ended may have no process listed */
    tcp_socket_vec sockets;             /* listed only if a step here may span nodes */
    struct users users;
    struct labels guests; /* the ids of the jobs to which someone has logged in here */
    string_vec warnings;  /* each about a job that could not be identified */
};

void node_jobs_list(struct node_jobs *node, enum node_caller caller);
void node_jobs_clear(struct node_jobs *node);

/* NULL if there is none. */
struct node_process *node_process(const struct node_jobs *node, pid_t pid);
struct node_process *node_parent(const struct node_jobs *node, const struct node_process *child);

/* The job of this name and owner, which is added if it is new. One without a scheduler always is.
 */
struct node_job *node_jobs_add(struct node_jobs *node, const struct scheduler *scheduler,
                               const char *id, const char *task, uid_t owner);

/* After giving more processes a `job`: adds their descendants, and lists each job afresh. */
void node_jobs_assign_descendants(struct node_jobs *node);
