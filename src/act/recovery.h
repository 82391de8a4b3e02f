/* Telling when a hang is over, so that it is neither withdrawn too soon nor left standing. */
#pragma once

#include "act/responder.h"

/*
 * Call it for every look, before anything is announced. If the hang is over, it withdraws the
 * findings and says so in their reports.
 */
void recovery_follow(struct responder *responder, const struct report *report);

/* Whether that would do anything for a sweep, which may have read only the counters so far. */
bool recovery_is_due(const struct responder *responder, const struct report *report);

/* Whether some hang has been announced, and has not been seen to end. */
bool recovery_is_awaited(const struct responder *responder);

/* The job has run to its end by itself, and succeeded. `report` is of the latest look. */
void recovery_finish(struct responder *responder, const struct report *report);

/* Says it in the reports alone. For a hang of which nothing else is remembered any more. */
void recovery_note(struct responder *responder, const struct report *report);

/*
 * For a job that has not moved since it was last judged. Its findings are then no news, even if
 * another release or other rules gave them other fingerprints.
 */
void recovery_match_findings(struct actions *done, const struct judgement *judgement);
