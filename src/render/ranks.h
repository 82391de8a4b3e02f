/* The ranks of one MPI job, as `show` gathers them from the reports of its nodes. */
#pragma once

#include "base/labels.h"
#include "model/report.h"
#include "model/stack_tree.h"

/* One rank, as a report has it. The strings and the stack belong to the digest's catalog. */
struct rank {
    int number;
    duration seen_at;
    const char *host, *activity;
    const struct stack *stack;
    size_t mpi_frames; /* the innermost, which are left out */
    bool is_in_mpi;
};

struct mpi_job {
    char *key, *id;
    int world_size;
    VEC(struct rank) ranks;
    size_t most_in_one; /* report */

    /* After mpi_job_conclude(): */
    struct labels hosts;
    struct tree tree; /* the stacks outside MPI, each ending in what the rank does */
};

void mpi_job_add(struct mpi_job *job, const struct snapshot *snapshot, struct catalog *catalog);

/* Call it once, after the last report. False if some one report had all that is known. */
bool mpi_job_conclude(struct mpi_job *job, struct catalog *catalog);

void mpi_job_clear(struct mpi_job *job);
