/* Telling a job's owner, and hearing whether they keep the job. A failure is only a message. */
#pragma once

#include "act/aftermath.h"

/*
 * Tells of a warning or, with no finding, that the job is kept or has recovered: in the job's
 * output, in the scheduler's record, and by mail. `ending` is what a warning leads to, or
 * ACTION_NONE.
 */
void owner_tell(struct responder *responder, const struct report *report,
                const struct finding *finding, enum action action, enum action ending);

/* The same, of its end. */
void owner_tell_ending(struct responder *responder, const struct report *report,
                       const struct finding *finding, enum action action,
                       const struct aftermath *aftermath);

/*
 * Brings the responder's record, and `done.is_kept`, up to date, unless they are younger than
 * `age`. With no answer, the job stays as kept as it was.
 */
void owner_consult(struct responder *responder, const struct report *report, duration age);

/* After each question to the scheduler: the time for which it was down is added to the grace. */
void owner_measure_outage(struct responder *responder);

/* For Grid Engine's terminate_method, whose own output is discarded: one line in the job's. */
void owner_tell_terminated(const struct responder *responder, const struct report *report);
