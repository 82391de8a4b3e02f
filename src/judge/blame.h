/* Where to look in the user's own code. Each place is listed once, and only the first few. */
#pragma once

#include "judge/cause.h"

/* False if it is listed already, or the list is full. */
bool blame_add_place(struct finding *finding, const struct place *place);

/* Adds the innermost own frame of the thread, if it has one. */
void blame_thread(struct finding *finding, const struct thread *thread);

/* Lists the places of a hang: those of its culprits, then of those that wait, nearest first. */
void blame_cause(struct finding *finding, const struct wait_graph *graph,
                 const struct cause *cause);

/* Adds those of the finding's threads, and then of the whole job, the youngest process first. */
void blame_job(struct finding *finding, const struct snapshot *snapshot);

/* Puts the first place in front of the summary. */
void blame_lead_summary(struct finding *finding);
