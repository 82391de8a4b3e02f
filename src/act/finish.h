/* Finishing: a process that is stuck in its own exit is made to leave with its own status. */
#pragma once

#include "act/responder.h"

/* The first finding for which that could be done, whether or not anyone asks for it; or NULL. */
const struct finding *finish_find(const struct responder *responder, const struct report *report);

const struct process *finish_find_process(const struct report *report,
                                          const struct finding *finding);

/* An owner can ask at any time, whether or not they have been warned. */
bool finish_may_be_asked_for(const struct responder *responder);

/* By the site or the job's owner. Only the owner's own word outweighs an exemption. */
bool finish_is_asked_for(const struct responder *responder, bool is_exempt);

/*
 * Both need a look that has just read the exits. If either finds that the process must be left as
 * it is, it says why, and finish_find() passes over that process from then on.
 */
bool finish_check(struct responder *responder, const struct report *report,
                  const struct finding *cause);
bool finish_process(struct responder *responder, const struct report *report,
                    const struct finding *cause);

/* Once the ledger has been told: the job goes on, and any later hang is a new one. */
void finish_forget(struct responder *responder);
