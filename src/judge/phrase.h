/* Waits, in the words that a person would use. */
#pragma once

#include "judge/naming.h"
#include "judge/subject.h"

/* `thread "collector"` or `goroutine 7 of job`. */
void phrase_subject(FILE *out, const struct wait_graph *graph, const struct subject *subject);

/* `phrase` starts with "waits" or "is": "waits for a child" becomes "waits in CALL for a child". */
void phrase_with_call(FILE *out, const char *call, const char *phrase);

/* What follows its name: `waits in Queue.get`, or `waits for a mutex held by the main thread`. */
void phrase_wait(FILE *out, const struct wait_graph *graph, const struct subject *subject);

/* The same as the kernel sees it, with every id. */
void phrase_wait_in_full(FILE *out, const struct wait_graph *graph, size_t vertex);

/* ` in load_batch (job.c:31)`, or nothing if no frame of the job's own has a name. */
void phrase_place(FILE *out, const struct thread *thread);

/* Whether phrase_wait() names someone that it waits for. */
bool phrase_leads_on(const struct wait_graph *graph, const struct subject *subject);

/* It, its wait, and so on: "A waits for B, which ...". Adds each thread that it tells of. */
void phrase_chain(FILE *out, const struct wait_graph *graph, const struct subject *subject,
                  vertex_vec *told);
