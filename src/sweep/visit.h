/* One job in one sweep. */
#pragma once

#include "format/state.h"
#include "sweep/sweep.h"
#include "worker/environment.h"

/* Set the first four members and zero the rest. It must not move after visit_begin(). */
struct visit {
    const struct sweep_plan *plan;
    const struct supervisor *supervisor;
    const struct node_jobs *node;
    const struct node_job *entry;

    struct job view;
    struct watch *watch;
    struct sweep_state state;
    char *path; /* of the dossier */
    struct job_overrides overrides;
    duration began_at; /* on the watch's clock */
    bool due;          /* it is to be examined */
    bool ended;        /* by itself */
    bool hurried;      /* the sweep has no time left for source lines */
};

/* Takes up what is remembered, reads the counters, and decides whether the job is due. */
void visit_begin(struct visit *visit, const char *state_dir);

/* For a job that is due: one more look, by which its threads settle or are seen to tick. */
void visit_glance(struct visit *visit);

/* For a job that is due: reads its waits and stacks, and judges it. */
void visit_examine(struct visit *visit);

/* Gives a job that is not to be touched the verdict `unknown`. */
void visit_pass_over(struct visit *visit);

void visit_clear(struct visit *visit);
