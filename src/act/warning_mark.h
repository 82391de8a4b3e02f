/*
 * A node's sweep and `judge` each keep their own state, so the scheduler's record is where one
 * learns that the other has warned a job. The mark ends hangdog's note there.
 */
#pragma once

#include "act/responder.h"

/* For the note of a warning that is given now. The caller owns it. */
char *warning_mark_compose(bool foretells_end);

/* Takes on a warning that the record shows and that was given during this hang. True if it did. */
bool warning_mark_adopt(struct responder *responder, const struct report *report,
                        const struct finding *cause);

/* Whether a later note of hangdog's has replaced the warning's. */
bool warning_mark_is_withdrawn(const struct job_record *record);
