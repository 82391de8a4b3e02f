/* The batch schedulers. Each is one file, declared here, and a row of the table in sched.c. */
#pragma once

#include "job/variables.h"
#include "model/snapshot.h"

struct control_commands;
struct leftovers;
struct node_jobs;
struct remote_commands;

struct scheduler {
    const char *name;
    const char *daemon;  /* a pattern for the name of the process that starts its jobs */
    const char *proxies; /* the same for the commands with which a job starts parallel tasks */

    /*
     * Such a command may have tasks on many nodes, and keeps one TCP connection from each of those
     * nodes for their streams. Otherwise it starts a single task.
     */
    bool steps_span_nodes;

    struct job_variables env;
    bool has_unnamed_jobs; /* nothing but those says which job a process is of */
    bool counts_reruns;    /* otherwise env.reruns only says whether there has been one */
    int rerun_status;      /* the exit status that makes it run the job again, or 0 */

    /* Adds its jobs, and gives them their processes. Its daemons have been marked. */
    void (*find_jobs)(struct node_jobs *node, const struct scheduler *self);

    /*
     * Whether the caller is its hook. If so, it sets `entry` to the job that has ended, unless
     * there is none to examine, and `tie` to LEFTOVER_HINTED if it no longer tracks that job.
     * NULL: it has no hooks.
     */
    bool (*ended_job)(struct node_jobs *node, struct leftovers *leftovers);

    const struct control_commands *commands; /* NULL: its jobs are ended by signals */
    const struct remote_commands *remote;    /* NULL: --job cannot reach them */
};

extern const struct scheduler gridengine_scheduler, slurm_scheduler, pbs_scheduler, lsf_scheduler,
    htcondor_scheduler;

/* Ends with NULL. Where two could claim a process or a hook, the first does. */
extern const struct scheduler *const sched_table[];

/* NULL if none has this name, or it is NULL. */
const struct scheduler *sched_find(const char *name);

/* Whether an array's task has an id of its own, so that only its environment names the array. */
bool sched_names_tasks_in_environment(const struct scheduler *scheduler); /* false for NULL */

/* Whether any scheduler starts parallel tasks with a command of this name. */
bool sched_is_proxy(const char *name);

/* Whether any scheduler runs a job again that exits with this status. */
bool sched_is_rerun_status(int status);

/*
 * Fills in all but the command from the caller's environment, if a scheduler started
 * it. A job can change these, so they only label reports.
 */
void sched_identify(struct job_identity *identity);

/* How often the caller's job has been run before; INT_MAX if it has, but the count is not known. */
int sched_count_reruns(void);
