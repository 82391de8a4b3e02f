/* Writing reports without waiting for ever on a dead file server. A failure is only a message. */
#pragma once

#include "act/responder.h"

/* After every look: appends it to the record and the snapshots, if they are set. */
void save_look(struct responder *responder, const struct report *report);

/* Writes this look's report, unless that is done. */
void save_report(struct responder *responder, const struct report *report);

/* Tries again, if that failed for want of a process: the end of the job has freed some. */
void save_if_put_off(struct responder *responder, const struct report *report);

/* Replaces the latest report, whose `action` is out of date. */
void save_again(const struct responder *responder, const struct report *report);

/* Adds the recovery to each report of the hang. `report` only says which job it is. */
void save_recovery(struct responder *responder, const struct report *report,
                   struct recovery recovery);

/* Whether a report that an earlier sweep wrote is still there. */
bool save_is_current(const struct responder *responder);

/* Whether the job's owner may read the report: the kernel would show them all its processes. */
bool save_may_share(const struct responder *responder, const struct report *report);

/* The same for a look that another follows at once: only a replay needs it. */
void save_snapshot(struct responder *responder, const struct report *report);
