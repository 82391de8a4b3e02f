/* The ranks of one MPI job, gathered from the reports of its nodes. */
#pragma once

#include "base/labels.h"
#include "model/report.h"
#include "model/stack_tree.h"

/* One rank, as its latest report has it. */
struct rank {
    int number;
    const struct report *report;
    const struct process *process;
    const struct thread *thread; /* the one in MPI, or else the main one */
    double since, until;         /* its node's quiet spell, in seconds since the epoch */
};

/* It points into the reports. */
struct rank_table {
    int world_size;
    VEC(struct rank) ranks; /* by number */
    bool is_pieced;         /* it has more ranks than any one report */
    bool is_ambiguous;      /* two processes claimed one rank at once */
    double since, until;    /* what the quiet spells have in common */
    struct labels hosts;
    struct tree tree;        /* the stacks outside MPI, each ending in what the rank does */
    struct catalog *catalog; /* of the tree's labels */
};

struct rank_table rank_table_make(const struct report *reports, size_t count);
void rank_table_clear(struct rank_table *table);

/* The first process that is a rank of a job that has others elsewhere, or NULL. */
const struct process *rank_first_of_part(const struct snapshot *snapshot);

/* See struct rank. NULL if the process has neither. */
const struct thread *rank_thread(const struct process *process);

/* Whether the rank's call may wait for more than the job's ranks. */
bool rank_waits_outside(const struct rank *rank);
