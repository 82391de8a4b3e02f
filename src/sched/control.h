/*
 * Asking a scheduler about a job, and having it act, through its own commands. They work from any
 * host, and need only the job's scheduler and id. A function that returns a string returns NULL if
 * it succeeded, and else what went wrong, which the caller owns.
 */
#pragma once

#include "model/policy.h"
#include "os/program.h"
#include "sched/sched.h"

#define CONTROL_PREFIX "hangdog: " /* starts each line that `notify` and `annotate` are given */

/* What an owner puts in the scheduler's record to keep a job. */
#define CONTROL_KEEP_NAME "HANGDOG_KILL"
#define CONTROL_KEEP CONTROL_KEEP_NAME "=no"

/* The same, to have a process that is stuck in its own exit finished. */
#define CONTROL_FINISH_NAME "HANGDOG_FINISH"
#define CONTROL_FINISH CONTROL_FINISH_NAME "=yes"

/* Shared by all jobs, so that a dead server costs one time limit, not one for each. */
struct control {
    VEC(struct {
        char *name;
        duration until;
    })
    silent;
    bool has_asked; /* a scheduler, about a job */
    char *outage;   /* why one first gave no answer, or NULL */
};

enum record_state {
    RECORD_NONE,       /* it has no scheduler that takes commands, or no id that is fit for one */
    RECORD_UNANSWERED, /* only `id` and `task` can be relied on */
    RECORD_ABSENT,     /* the scheduler is not running such a job; it may still describe it */
    RECORD_RUNNING,
};

/* What the scheduler says of a job. */
struct job_record {
    enum record_state state;
    const struct scheduler *scheduler;
    char *id, *task; /* as asked for */
    char *handle;    /* names this job, and no other of its array, in a command */
    duration asked_at;

    uid_t owner;
    struct job_identity facts; /* all but its ids and command */
    char *directory;           /* where it was started */
    string_vec hosts;          /* of its nodes, once control_runs_on() has needed them */
    string_vec emptied;        /* the files that a requeue may empty: its output, then its errors */
    char *note;                /* what others have written where hangdog writes its own */
    int requeues;
    bool may_requeue, is_kept;
    enum wish finish;
};

/* A scheduler's commands. */
struct control_commands {
    const char *unset; /* patterns for the variables that could change what they do */
    const char *kept;  /* those among them that say how to reach this cluster; or NULL */

    char *(*describe)(struct control *, struct job_record *);
    char *(*list_hosts)(struct control *, struct job_record *); /* NULL: `describe` does */
    char *(*notify)(struct control *, const struct job_record *, const char *text); /* or NULL */
    char *(*annotate)(struct control *, const struct job_record *, const char *line);
    char *(*cancel)(struct control *, const struct job_record *);
    char *(*requeue)(struct control *, const struct job_record *);

    /*
     * Holds the jobs that would take its end for a success, and names them in `*ids`, which the
     * caller owns. NULL where they can tell. `release` is the command that lets them start.
     */
    char *(*hold_dependants)(struct control *, const struct job_record *, char **ids);
    const char *release;

    /*
     * The command that puts CONTROL_KEEP or CONTROL_FINISH in the record. Its `handle` may list
     * several tasks of one array, with commas. The caller owns the result.
     */
    char *(*how_to_ask)(const struct job_record *, const char *setting);
};

extern const struct control_commands gridengine_commands, slurm_commands;

/* Replaces the record, which may be all zeroes, with what the scheduler says now. */
char *control_find(struct control *control, const struct job_identity *job,
                   struct job_record *record);

/* Whether the job is known to run on that host. Domains are not compared. */
bool control_runs_on(struct control *control, struct job_record *record, const char *host);

/* Gives the job the user, name, queue, account, CPUs, GPUs and nodes of a record that has them. */
void control_copy_facts(struct job_identity *job, const struct job_record *record);

/* Whether something has just run out of time. `control` may be NULL. */
bool control_is_silent(const struct control *control, const char *name);
void control_note_silence(struct control *control, const char *name);

/* `record` is NULL for a command that is no scheduler's. The caller owns any `*output`. */
char *control_run(struct control *control, const struct job_record *record, struct program program,
                  char **output);
#define CONTROL_ARGV(...) ((struct program){ .argv = (const char *const[]){ __VA_ARGS__, NULL } })

void job_record_clear(struct job_record *record);
void control_clear(struct control *control);
