/* Many reports, merged. A report is not kept: memory grows with what is distinct in them. */
#pragma once

#include "render/ranks.h"
#include "render/roster.h"
#include "render/wait_diagram.h"

/* All findings with one fingerprint. */
struct bug {
    struct finding example;    /* the surest; it has no threads */
    char *example_origin;      /* "job 42.7 on node01" */
    const struct stack *stack; /* of its first culprit, or NULL */
    struct wait_diagram diagram;
    struct labels runs; /* one name for each job, however many reports it has */
    struct labels hosts, jobs, users;
    struct timespec first, last;
    size_t fates[FATES]; /* how many of its runs had each; set by digest_conclude() */
};

/* How often threads were seen with one stack and wait. */
struct stack_count {
    const char *process, *thread; /* names, the thread's is NULL if it has none of its own */
    const struct stack *stack;
    enum wait_kind wait;
    enum thread_state state; /* only if it had no wait */
    bool blamed;
    size_t count;
};

/* Where one thread's time went. */
struct share {
    pid_t tid;
    const char *name;
    size_t looks;
    size_t waits[WAIT_OTHER + 1]; /* WAIT_NONE: it ran */
};

struct digest {
    struct catalog *catalog;
    size_t reports;
    size_t samples; /* of each thread: one for each report, or as many as its profile has */
    size_t verdicts[VERDICT_CRASHED + 1]; /* of the reports whose jobs have not recovered */
    size_t recoveries;
    struct roster roster;
    struct labels hosts, warnings;
    string_vec command; /* of the first report */
    string_vec devices; /* in words, of the last report that has any */
    int gpus;
    struct timespec first, last;
    VEC(struct bug *) bugs;
    VEC(struct mpi_job *) mpi_jobs;
    VEC(struct stack_count *) stack_counts;

    /* Only for as long as all reports are of one job on one host. */
    bool is_profile; /* the caller says that they are, whatever their processes */
    char *only_run;
    bool many_runs;
    VEC(struct share *) shares;

    void *bug_index, *mpi_job_index, *stack_index, *share_index;
};

void digest_init(struct digest *digest);
void digest_add(struct digest *digest, const struct report *report);

/* Call it once, after the last report. It puts first the bug of which most jobs failed. */
void digest_conclude(struct digest *digest);
void digest_clear(struct digest *digest);

/* All stack counts, under a branch for each program. The caller clears it. */
struct tree digest_merge_stacks(const struct digest *digest);

/* What is counted: "thread", or "sample" if the same threads were seen many times. */
const char *digest_unit(const struct digest *digest);
