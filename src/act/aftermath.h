/* What ending a job would harm beside the job: its output so far, and the jobs that wait for it. */
#pragma once

#include "act/responder.h"

struct aftermath {
    char *line; /* for its owner, or NULL */
    char *copy; /* of the output that hangdog's messages go to, or NULL */
};

/* Copies the files that a new run would empty. False, with a message, if that failed. */
bool aftermath_save_output(struct aftermath *aftermath, const struct responder *responder,
                           const struct report *report);

/* Holds the jobs that would start as if this one had succeeded. */
void aftermath_hold_dependants(struct aftermath *aftermath, const struct responder *responder,
                               const struct report *report);

void aftermath_clear(struct aftermath *aftermath);
