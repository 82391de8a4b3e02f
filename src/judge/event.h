/* Findings that say what happened to a job, rather than why it hangs. */
#pragma once

#include "model/report.h"

/*
 * Appends a certain finding whose summary is process `pid` followed by `what`. It blames the
 * threads that are using the CPU, or else that process. The result lasts until the next is added.
 */
struct finding *event_add(struct report *report, enum finding_kind kind, pid_t pid,
                          const char *what);

/* Appends the `terminated` finding for the job whose command is `pid`. */
void event_add_termination(struct report *report, pid_t pid);
