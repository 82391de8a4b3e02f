/* Many reports, merged. A report is not kept: memory grows with what is distinct in them. */
#pragma once

#include "render/doing.h"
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
    enum doing doing;
    bool blamed;
    size_t count;
};

struct digest {
    struct catalog *catalog;
    size_t reports;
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

    /* Of the reports' own profiles, and of their looks while those are of one job. */
    struct profile profile;
    bool wants_profile; /* the caller's to set: of the looks of many jobs too */
    size_t profiles;    /* how many reports had their own */

    void *bug_index, *mpi_job_index, *stack_index;
};

void digest_init(struct digest *digest);
void digest_add(struct digest *digest, const struct report *report);

/* Call it once, after the last report. It puts first the bug of which most jobs failed. */
void digest_conclude(struct digest *digest);
void digest_clear(struct digest *digest);

/* Whether it is of saved or sampled profiles alone, with no finding to show. */
bool digest_has_only_profiles(const struct digest *digest);

/* All stack counts, under a branch for each program. The caller clears it. */
struct tree digest_merge_stacks(const struct digest *digest);

/* What is counted: "thread", or "sample" if the same threads were seen many times. */
const char *digest_unit(const struct digest *digest);
