/* One report for a job on several nodes, and an MPI job as `show` gathers it from their reports. */
#pragma once

#include "model/policy.h"
#include "model/rank_table.h"

/* Has the parts judged together. The result has no processes, and the caller clears it. */
struct report ranks_judge_together(const struct report *parts, size_t count,
                                   const struct policy *policy);

struct mpi_job {
    char *key;
    VEC(struct report) parts; /* cut down to their ranks */

    /* After mpi_job_conclude(): */
    struct rank_table table;
    struct report whole; /* with no processes */
};

/* What the reports of one MPI job have in common, or NULL if this is none. The caller owns it. */
char *mpi_job_key(const struct snapshot *snapshot);

/* The stacks that it keeps go into `catalog`. */
void mpi_job_add(struct mpi_job *job, const struct report *report, struct catalog *catalog);

/* Call it once, after the last report. It has the parts judged together. */
void mpi_job_conclude(struct mpi_job *job);

/* NULL unless some rank is stalled. */
const struct finding *mpi_job_finding(const struct mpi_job *job);
void mpi_job_clear(struct mpi_job *job);
