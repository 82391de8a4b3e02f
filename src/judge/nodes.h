/* An MPI job that spans nodes, pieced together from the reports of each. */
#pragma once

#include "base/labels.h"
#include "model/stack_tree.h"

/* One rank, as its latest report has it. */
struct span_rank {
    int number;
    pid_t pid;
    const char *host, *activity; /* in the catalog */
    const struct stack *stack;
    size_t inside_mpi; /* how many innermost frames are the library's */
    bool in_mpi, stalled;
    double since, until; /* its quiet spell, in seconds since the epoch */
};

struct span {
    char *key;
    struct job_identity job; /* with no command */
    int world_size;
    size_t most_in_one; /* the most ranks that any one report had */
    VEC(struct span_rank) sightings;
    bool ambiguous; /* two processes claimed one rank at once */

    /* After span_conclude(): */
    struct labels hosts;
    struct tree tree;
    struct finding finding; /* has no confidence unless some rank is stalled */
    double since, until;
};

/* The first process that is a rank of a job that has others elsewhere, or NULL. */
const struct process *span_first_rank(const struct report *report);

/* What the reports of one job have in common. The caller owns it. */
char *span_key(const struct report *report, const struct process *rank);

void span_add(struct span *span, const struct report *report, struct catalog *catalog);
void span_conclude(struct span *span, struct catalog *catalog);
/* Whether it says more than one of its reports does alone. */
bool span_is_pieced(const struct span *span);
enum verdict span_verdict(const struct span *span);

/* The conclusion as a report of its own, with no processes. The caller clears it. */
struct report span_report(const struct span *span);
void span_clear(struct span *span);
