/* From a job's id, as a user types it, to the nodes on which its scheduler runs it. */
#pragma once

#include "sched/control.h"

/* What one node has of a job. */
struct job_part {
    char *node;   /* as its scheduler calls it */
    char *handle; /* "42" or "42.7": the id and task by which that node knows it */
};

/* A job, a task of an array, or all the components of a heterogeneous job. */
struct located_job {
    struct job_identity identity;
    uid_t owner;
    VEC(struct job_part) parts;
};
typedef VEC(struct located_job) located_job_vec;

/* "42", "42_7" or "42.7", and "42+1". */
struct typed_id {
    char id[16];
    char mark; /* what came between the two numbers, or 0 */
    char task[16];
};

/* How a scheduler's running jobs are reached from a login node. */
struct remote_commands {
    /*
     * Adds the running jobs that the id stands for, with their owner, queue and parts. Or it
     * returns why there is none, and makes `asker` RECORD_ABSENT if the scheduler did answer.
     */
    char *(*locate)(struct control *, struct job_record *asker, const struct typed_id *,
                    located_job_vec *);

    /* The program that runs a command on a part's node, and its options for that. */
    const char *launcher;
    void (*word_launch)(const struct job_part *, string_vec *argv);
    duration launch_delay; /* for which the scheduler may rightly keep it waiting */
};
extern const struct remote_commands gridengine_remote, slurm_remote;

/* False if the word is no id of any scheduler. */
bool locate_parse(const char *word, struct typed_id *typed);

/*
 * Adds the running job or, for an array's id, each of its running tasks. Only its owner and root
 * are given one. Returns NULL, or why there is none, which the caller owns.
 */
char *locate_job(struct control *control, const struct typed_id *typed, located_job_vec *jobs);

/* For a scheduler's `locate`: adds a job, or finds the one of this id and task. */
struct located_job *locate_add(located_job_vec *jobs, const struct scheduler *scheduler,
                               const char *id, const char *task);

void located_job_vec_clear(located_job_vec *jobs);
