/*
 * Keeping the ledger. Each line gives a hang's whole length so far, so one that is lost costs only
 * the time since the one before, and one that is written twice costs nothing.
 */
#pragma once

#include "act/responder.h"
#include "model/site_policy.h"
#include "render/status.h"

/*
 * Records that the job is hung, still is, has been ended or has recovered. respond() calls it; so
 * does whoever has looked at a job and found no need to respond. What cannot be written is kept in
 * the responder's `done`, for the next call.
 */
void account_for(struct responder *responder, const struct report *report);

/* For how long the job has been stuck on `cause`, which may be NULL. */
duration account_measure_stillness(const struct report *report, const struct finding *cause);

/* For a job that is no longer there. False, with a message, if `done` must be kept for a retry. */
bool account_close(struct actions *done);

/* Gives the summary the total of the site's ledgers, if it has any and they can be read in time. */
void account_add_total(struct status_summary *summary, const struct site_policy *site);
