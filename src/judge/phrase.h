/* Threads and their waits, in the words that a person would use. */
#pragma once

#include <stdio.h>

#include "judge/cause.h"

/* `mono (4100)`, `rank 3 (4100)` or `thread "collector" (4104)`. */
void phrase_party(FILE *out, const struct wait_graph *graph, struct party party);

/* The same without regard to the rest of the job: `thread 4104 of rank 3 (4100)`. */
void phrase_thread_of(FILE *out, struct party party);

/* What follows the thread's name: `waits for a mutex held by thread 4105`. */
void phrase_wait(FILE *out, const struct wait_graph *graph, size_t vertex);

/* ` in load_batch (job.c:31)`, or nothing if no frame of the job's own has a name. */
void phrase_place(FILE *out, const struct thread *thread);

/* Whether phrase_wait() names someone that the thread waits for. */
bool phrase_leads_on(const struct wait_graph *graph, size_t vertex);

/* The thread, its wait, and so on through those it waits for: "A waits for B, which ...". */
void phrase_chain(FILE *out, const struct wait_graph *graph, size_t vertex);
